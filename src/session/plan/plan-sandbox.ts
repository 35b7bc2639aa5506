import type { Sandbox } from "../../core/types.ts";
import { Bounds } from "../../sandbox/bounds.ts";
import { laidOpen, problemsOf } from "../../sandbox/check-bounds.ts";
import { FOR_THE_MODEL } from "../../sandbox/explain.ts";
import { refuse, say } from "../../support/problems.ts";
import type { Plan } from "./plan.ts";

/** Completes a plan with the bounds of its sandbox, and tells the agent of them. Throws if they are not valid. */
export function planSandbox(plan: Plan, given: Sandbox): void {
  const { driver, driverOptions, policy, places, command, warnings } = plan;
  const programs = command.filter((word) => word.startsWith("/"));
  const bounds = new Bounds(given, policy, places, driverOptions.env, programs);
  refuse(problemsOf(given, bounds));
  plan.bounds = bounds;
  driverOptions.env = bounds.agentEnv;
  if (driver.capabilities.appendSystemPrompt.supported)
    driverOptions.appendSystemPrompt = [driverOptions.appendSystemPrompt, FOR_THE_MODEL].filter(Boolean).join("\n\n");

  if (driverOptions.trustProject)
    warnings.push(
      say`With {trustProject}, the checkout's hooks and plugins run outside the sandbox, also ones that a command has changed.`,
    );
  for (const path of laidOpen(bounds))
    warnings.push(`${path} may hold log-ins and settings. Commands can reach it, since you have named it.`);
  for (const path of command.length > 0 ? bounds.exposedPrograms(programs) : [])
    warnings.push(
      `${path} runs outside the sandbox, and lies in a folder that commands can write. Install it elsewhere.`,
    );
}
