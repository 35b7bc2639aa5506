import {
  type AgentInstallation,
  type AgentName,
  agentNames,
  type Capabilities,
  type Capability,
  capabilities,
  checkHealth,
  checkSandbox,
  detectAgents,
  listModels,
  startSession,
} from "../../index.ts";
import { duration } from "../../support/figures.ts";
import { EXIT, exitCodeOfFailure } from "../exit-codes.ts";
import type { AgentFlags } from "../input/flags.ts";
import { agentOptions, chooseAgent, impliedAgent } from "../input/session-options.ts";
import { report } from "../report.ts";
import { type Output, table } from "../terminal/output.ts";
import { Person } from "../terminal/person.ts";
import { errorLine } from "../terminal/wording.ts";

export function doctor(flags: AgentFlags): Promise<number> {
  return report(flags, async ({ out }) => {
    const [found, sandbox] = await Promise.all([detectAgents(), checkSandbox()]);
    if (impliedAgent(flags) !== undefined) return checkStart(flags, out, found);
    const rows = found.map(({ agent, installed, version, testedVersion, path, problem, installCommand }) => {
      if (!installed)
        return [out.paint("-", "dim"), agent, out.paint("not installed", "dim"), out.paint(installCommand, "dim")];
      if (version === undefined)
        return [out.paint("✗", "red"), agent, out.paint("does not run", "red"), out.paint(`${path}: ${problem}`)];
      if (problem !== undefined) return [out.paint("✗", "red"), agent, out.paint(version, "red"), out.paint(problem)];
      const tested =
        version === testedVersion ? out.paint("(as tested)", "dim") : out.paint(`(tested: ${testedVersion})`, "yellow");
      return [out.paint("✓", "green"), agent, `${version} ${tested}`, out.paint(path ?? "")];
    });
    const verdict = sandbox.works
      ? `${out.paint("✓", "green")} --sandbox works here`
      : `${out.paint("✗", "red")} --sandbox does not work here. ${out.paint(sandbox.problem ?? "")}`;
    if (flags.json) out.json(found.map((one) => ({ ...one, sandbox })));
    else for (const line of [...table(rows), "", verdict]) out.line(line);
    return found.some(({ version, problem }) => version && !problem) ? EXIT.completed : EXIT.failed;
  });
}

/** Starts the agent once in the way that the flags ask for. It shakes hands, and calls no model. */
async function checkStart(flags: AgentFlags, out: Output, found: AgentInstallation[]): Promise<number> {
  const agent = await chooseAgent(flags, undefined);
  await (await startSession({ ...agentOptions(agent, flags), trustProject: false })).close();
  const how = flags.profile === undefined ? "" : ` through the profile ${flags.profile}`;
  if (flags.json) out.json(found.map((one) => (one.agent === agent ? { ...one, started: true } : one)));
  else out.line(`${out.paint("✓", "green")} ${agent} started${out.paint(how)}`);
  return EXIT.completed;
}

export function health(flags: AgentFlags & { timeout?: number }): Promise<number> {
  return report(flags, async (outputs) => {
    const { out, err } = outputs;
    const agent = await chooseAgent(flags, Person.at(outputs));
    const outcome = await checkHealth({ ...agentOptions(agent, flags), timeoutMs: flags.timeout });
    const time = duration(outcome.durationMs);
    if (flags.json) out.json(outcome);
    else
      out.line(
        outcome.healthy
          ? `${out.paint("✓", "green")} ${agent} answered in ${time}`
          : `${out.paint("✗", "red")} ${agent} failed after ${time}`,
      );
    if (outcome.error === undefined) return EXIT.completed;
    err.line(errorLine(outcome.error, err));
    return exitCodeOfFailure(outcome.error);
  });
}

export function models(flags: AgentFlags): Promise<number> {
  return report(flags, async (outputs) => {
    const { out } = outputs;
    const list = await listModels(agentOptions(await chooseAgent(flags, Person.at(outputs)), flags));
    // A pipe gets the bare names, ready for --model.
    const rows = list.map(({ id, displayName = "" }) => [
      out.paint(id),
      out.isTerminal ? out.paint(displayName, "dim") : "",
    ]);
    if (flags.json) out.json(list);
    else for (const line of table(rows)) out.line(line);
    return EXIT.completed;
  });
}

export function showCapabilities(flags: AgentFlags): Promise<number> {
  return report(flags, async ({ out }) => {
    const agents = flags.agent === undefined ? [...agentNames] : [flags.agent as AgentName];
    const all = await Promise.all(agents.map(capabilities));
    if (flags.json) {
      out.json(
        flags.agent === undefined ? Object.fromEntries(agents.map((agent, index) => [agent, all[index]])) : all[0],
      );
      return EXIT.completed;
    }
    const cell = (support: Capabilities[Capability]): string => {
      if (support.supported) return out.paint("yes", "green");
      return out.paint("no", "yellow") + (flags.agent === undefined ? "" : `   ${support.reason}`);
    };
    const rows = (Object.keys(all[0] ?? {}) as Capability[]).map((name) => [
      name,
      ...all.map((one) => cell(one[name])),
    ]);
    for (const line of table([["", ...agents.map((agent) => out.paint(agent, "bold"))], ...rows])) out.line(line);
    if (flags.agent === undefined) out.line(out.paint("\nFor the reasons: reins capabilities --agent <name>", "dim"));
    return EXIT.completed;
  });
}
