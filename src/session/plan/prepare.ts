import type { Cassette } from "../../cassettes/cassette.ts";
import type { TranscriptTurn } from "../../core/types.ts";
import type { Driver } from "../../driver/contract.ts";
import { refuseIfOffline } from "../../driver/offline.ts";
import type { Words } from "../../support/problems.ts";
import { loadFiles } from "./load-files.ts";
import { type LoadedHooks, loadHooks } from "./load-hooks.ts";
import { type AnyOptions, type Plan, planSession, watchCalls } from "./plan.ts";

/** All that one agent needs to start. */
export interface Prepared {
  plan: Plan;
  hooks: LoadedHooks;
  cassette?: Cassette | undefined;
  /** The turns of `history`. */
  history?: TranscriptTurn[] | undefined;
  /** The agents that may take over, in order. */
  fallbacks?: Prepared[] | undefined;
}

/** Checks the options of one agent, and reads the files that they name. It starts nothing. */
export async function prepareAgent(
  driver: Driver,
  options: AnyOptions,
  moreProblems: readonly Words[] = [],
): Promise<Prepared> {
  const plan = planSession(driver, options, moreProblems);
  if (plan.command.length > 0) await refuseIfOffline(driver, plan.driverOptions.env);
  await loadFiles(plan);
  const { sandbox, history } = options;
  if (sandbox) (await import("./plan-sandbox.ts")).planSandbox(plan, sandbox === true ? {} : sandbox);
  if (options.snapshots) (await import("./plan-snapshots.ts")).planSnapshots(plan);
  if (options.forkAt) await (await import("./plan-fork.ts")).planFork(plan, options.forkAt);
  const hooks = await loadHooks(plan);
  if (hooks.hooks.some(({ point }) => point === "beforeTool")) watchCalls(plan);
  if (history === undefined) return { plan, hooks };
  const { readHistory } = await import("../../history/format.ts");
  return { plan, hooks, history: readHistory(history, (message) => plan.warnings.push(message)) };
}
