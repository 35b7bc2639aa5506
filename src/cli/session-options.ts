import { type AgentName, detectAgents, ReinsError, type SessionOptions } from "../index.ts";
import type { AgentFlags, TurnFlags } from "./flags.ts";
import type { Person } from "./person.ts";

/** The agent that the flag or the environment names, or the only one installed, or the person's choice. */
export async function chooseAgent(named: string | undefined, person: Person | undefined): Promise<AgentName> {
  const given = named ?? (process.env.REINS_AGENT || undefined);
  if (given !== undefined) return given as AgentName;
  const known = await detectAgents({ versions: false });
  const installed = known.filter((one) => one.installed).map(({ agent }) => agent);
  if (installed.length === 0) {
    const cures = known.map(({ installCommand }) => `\n  ${installCommand}`).join("");
    throw new ReinsError(
      "binary_not_found",
      `No agent is installed. Install one, or give --agent and --binary:${cures}`,
    );
  }
  const chosen =
    installed.length === 1
      ? installed[0]
      : await person?.choose("Which agent? (--agent or REINS_AGENT skips this question)", installed);
  if (chosen !== undefined) return chosen as AgentName;
  throw new ReinsError(
    "invalid_options",
    `Several agents are installed: ${installed.join(", ")}. Choose one with --agent, or set REINS_AGENT.`,
  );
}

export function agentOptions(agent: AgentName, flags: AgentFlags): SessionOptions {
  return { agent, model: flags.model, cwd: flags.cwd, binary: flags.binary, args: flags.arg };
}

function modeOf({ mode, readOnly, skipPermissions }: TurnFlags): string | undefined {
  if (readOnly) return "read-only";
  if (skipPermissions !== undefined) return skipPermissions ? "allow-all" : "ask";
  return mode ?? (process.env.REINS_MODE || undefined);
}

/** The library's options for the flags. The library checks the values, so that each rule is written once. */
export async function turnOptions(flags: TurnFlags, person: Person | undefined): Promise<SessionOptions> {
  const { fromPr, allow, deny, only, bestEffort } = flags;
  const implied = fromPr === undefined ? undefined : "claude";
  if (implied !== undefined && (flags.agent ?? implied) !== implied) {
    throw new ReinsError("invalid_options", `--from-pr works only with Claude Code. Leave out --agent ${flags.agent}.`);
  }
  const options = {
    ...agentOptions(await chooseAgent(flags.agent ?? implied, person), flags),
    effort: flags.effort,
    thinking: flags.thinking,
    systemPrompt: flags.systemPrompt,
    appendSystemPrompt: flags.appendSystemPrompt,
    resume: flags.resume,
    continueLast: flags.continueSession,
    fork: flags.fork,
    permissions: { mode: modeOf(flags), allow, deny, only, writePaths: flags.writePath, bestEffort },
    trustProject: flags.trustProject,
    hookSettings: flags.hooks,
    mcpServers: flags.mcpConfig,
    budget: { maxCostUsd: flags.maxCost, maxTotalTokens: flags.maxTotalTokens },
    prices: flags.prices,
    timeouts: { turnMs: flags.timeout, idleMs: flags.idleTimeout },
    keepProcesses: flags.keepProcesses,
    native: fromPr === undefined ? undefined : { fromPr },
  };
  return options as SessionOptions;
}
