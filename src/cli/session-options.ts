import { type AgentDefinition, type AgentName, detectAgents, ReinsError, type SessionOptions } from "../index.ts";
import type { AgentFlags, TurnFlags } from "./flags.ts";
import type { Person } from "./person.ts";

/** From the strictest to the freest. */
const MODES: readonly unknown[] = ["read-only", "ask", "edit", "native", "allow-all"];

/** The installed agents. It is an error if there are none. */
export async function installedAgents(): Promise<AgentName[]> {
  const known = await detectAgents({ versions: false });
  const installed = known.filter((one) => one.installed).map(({ agent }) => agent);
  if (installed.length > 0) return installed;
  const cures = known.map(({ installCommand }) => `\n  ${installCommand}`).join("");
  throw new ReinsError("binary_not_found", `No agent is installed. Install one, or give --agent and --binary:${cures}`);
}

/** Claude Code, if a flag that only it has is given. */
export function impliedAgent({
  agent,
  fromPr,
  profile,
  claudeBinary,
  claudewheelBinary,
}: AgentFlags): AgentName | undefined {
  const flags = {
    "--from-pr": fromPr,
    "--profile": profile,
    "--claude-binary": claudeBinary,
    "--claudewheel-binary": claudewheelBinary,
  };
  const [flag] = Object.entries(flags).find(([, value]) => value !== undefined) ?? [];
  if (flag === undefined) return undefined;
  if (agent === undefined || agent.startsWith("claude")) return "claude";
  throw new ReinsError("invalid_options", `${flag} works only with Claude Code. Leave out --agent ${agent}.`);
}

/** The agent that the flags name, else `usual`, the environment's, the only one installed, or the person's choice. */
export async function chooseAgent(flags: AgentFlags, person: Person | undefined, usual?: string): Promise<AgentName> {
  const implied = impliedAgent(flags);
  const given = flags.agent ?? implied ?? usual ?? (process.env.REINS_AGENT || undefined);
  if (given !== undefined) return given as AgentName;
  const installed = await installedAgents();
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
  const { model, cwd, configDir, profile, fromPr, claudewheelBinary } = flags;
  const native = (fromPr ?? claudewheelBinary) === undefined ? undefined : { fromPr, claudewheelBinary };
  const binary = flags.binary ?? flags.claudeBinary;
  return { agent, model, cwd, binary, args: flags.arg, configDir, profile, native } as SessionOptions;
}

/** REINS_MODE is only a default, so it does not loosen a definition's mode. */
function modeOf({ mode, readOnly, skipPermissions }: TurnFlags, defined: string | undefined): string | undefined {
  if (readOnly) return "read-only";
  if (skipPermissions !== undefined) return skipPermissions ? "allow-all" : "ask";
  const usual = process.env.REINS_MODE || undefined;
  return mode ?? (defined !== undefined && MODES.indexOf(usual) >= MODES.indexOf(defined) ? undefined : usual);
}

/** The library's options for the flags. The library checks the values, so that each rule is written once. */
export function turnOptions(agent: AgentName, flags: TurnFlags, definition?: AgentDefinition): SessionOptions {
  const { allow, deny, only, bestEffort } = flags;
  const options = {
    ...agentOptions(agent, flags),
    effort: flags.effort,
    thinking: flags.thinking,
    systemPrompt: flags.systemPrompt,
    appendSystemPrompt: flags.appendSystemPrompt,
    resume: flags.resume,
    continueLast: flags.continueSession,
    fork: flags.fork,
    permissions: {
      mode: modeOf(flags, definition?.permissions.mode),
      allow,
      deny,
      only,
      writePaths: flags.writePath,
      bestEffort,
    },
    trustProject: flags.trustProject,
    hookSettings: flags.hooks,
    mcpServers: flags.mcpConfig,
    budget: { maxCostUsd: flags.maxCost, maxTotalTokens: flags.maxTotalTokens },
    prices: flags.prices,
    timeouts: { turnMs: flags.timeout, idleMs: flags.idleTimeout },
    keepProcesses: flags.keepProcesses,
  };
  return options as SessionOptions;
}
