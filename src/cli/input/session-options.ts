import { createReadStream } from "node:fs";
import { text } from "node:stream/consumers";
import { type AgentDefinition, type AgentName, detectAgents, ReinsError, type SessionOptions } from "../../index.ts";
import type { Person } from "../terminal/person.ts";
import type { AgentFlags, TurnFlags } from "./flags.ts";

/** From the strictest to the freest. */
export const MODES: readonly string[] = ["read-only", "ask", "edit", "native", "allow-all"];

/** The installed agents. It is an error if there are none. */
export async function installedAgents(): Promise<AgentName[]> {
  const known = await detectAgents({ versions: false });
  const installed = known.filter((one) => one.installed).map(({ agent }) => agent);
  if (installed.length > 0) return installed;
  const cures = known.map(({ installCommand }) => `\n  ${installCommand}`).join("");
  throw new ReinsError("binary_not_found", `No agent is installed. Install one, or give --agent and --binary:${cures}`);
}

/** The flags that only one agent has. */
const OWN_FLAGS = {
  fromPr: "claude",
  profile: "claude",
  claudeBinary: "claude",
  claudewheelBinary: "claude",
  script: "fake",
} as const;

/** The agent that one of its own flags stands for. */
export function impliedAgent(flags: AgentFlags): AgentName | undefined {
  const [key, owner] = Object.entries(OWN_FLAGS).find(([one]) => flags[one as keyof AgentFlags] !== undefined) ?? [];
  if (owner === undefined || (flags.agent ?? owner).startsWith(owner)) return owner;
  const flag = `--${key?.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
  throw new ReinsError(
    "invalid_options",
    `${flag} works only with --agent ${owner}. Leave out --agent ${flags.agent}.`,
  );
}

/** The agent in a cassette's header. If the file is no cassette, one that takes every flag lets the session say so. */
async function recordedAgent(path: string): Promise<string> {
  const header = await text(createReadStream(path, { end: 200 })).catch(() => "");
  return /"agent": *"([\w-]+)"/.exec(header)?.[1] ?? "claude";
}

/** The agent that the flags name, else `usual`, the environment's, the only one installed, or the person's choice. */
export async function chooseAgent(flags: AgentFlags, person: Person | undefined, usual?: string): Promise<AgentName> {
  const implied = impliedAgent(flags);
  const given =
    flags.agent ??
    implied ??
    (flags.replay && (await recordedAgent(flags.replay))) ??
    usual ??
    (process.env.REINS_AGENT || undefined);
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
  const { model, cwd, configDir, profile, fromPr, claudewheelBinary, script, record, replay } = flags;
  const native = Object.fromEntries(
    Object.entries({ fromPr, claudewheelBinary, script }).filter(([, one]) => one !== undefined),
  );
  const binary = flags.binary ?? flags.claudeBinary;
  return {
    agent,
    model,
    cwd,
    binary,
    args: flags.arg,
    configDir,
    profile,
    native: Object.keys(native).length > 0 ? native : undefined,
    record,
    replay,
  } as SessionOptions;
}

/** REINS_MODE is only a default, so it does not loosen a definition's mode. */
function modeOf({ mode, readOnly, skipPermissions }: TurnFlags, defined: string | undefined): string | undefined {
  if (readOnly) return "read-only";
  if (skipPermissions !== undefined) return skipPermissions ? "allow-all" : "ask";
  const usual = process.env.REINS_MODE || undefined;
  return mode ?? (defined !== undefined && MODES.indexOf(usual ?? "") >= MODES.indexOf(defined) ? undefined : usual);
}

/** The library's options for the flags. The library checks the values, so that each rule is written once. */
export function turnOptions(agent: AgentName, flags: TurnFlags, definition?: AgentDefinition): SessionOptions {
  const { allow, deny, only, bestEffort } = flags;
  const sandbox = {
    write: flags.sandboxWrite,
    denyRead: flags.sandboxDenyRead,
    hosts: flags.sandboxHost,
    passEnv: flags.sandboxEnv,
  };
  const options = {
    ...agentOptions(agent, flags),
    addDirs: flags.addDir,
    effort: flags.effort,
    thinking: flags.thinking,
    plans: flags.plans,
    systemPrompt: flags.systemPrompt,
    appendSystemPrompt: flags.appendSystemPrompt,
    resume: flags.resume,
    continueLast: flags.continueSession,
    fork: flags.fork,
    forkAt: flags.forkAt,
    history: flags.history,
    fallback: flags.fallback,
    waitForLimitMs: flags.waitForLimit,
    permissions: {
      mode: modeOf(flags, definition?.permissions.mode),
      allow,
      deny,
      only,
      writePaths: flags.writePath,
      bestEffort,
    },
    sandbox: flags.sandbox || Object.values(sandbox).some(Boolean) ? sandbox : undefined,
    snapshots: flags.snapshots,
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
