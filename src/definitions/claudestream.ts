import { compact, obj } from "../core/json.ts";
import type { CommonOptions } from "../core/options.ts";
import type { Definition } from "./format.ts";

// Version 2 is the format of a tool for Claude Code, so some of its keys are that agent's own flags.

export function agentOf({ agent, format_version }: Definition): string | undefined {
  return format_version === 2 ? "claude" : agent;
}

/** Whether two names are ways of running one program, which has the same models either way. */
export function isSameProgram(a: string, b: string): boolean {
  return a.split("-")[0] === b.split("-")[0];
}

/** The caller's `native` and `args` with what the definition adds to them, on an agent that has those flags. */
export function ownFlags(
  { name, mcp, stream }: Definition,
  agent: string,
  given: CommonOptions & { native?: unknown },
): { native: unknown; args: string[] } | undefined {
  if (!isSameProgram(agent, "claude")) return undefined;
  return {
    native: { name, strictMcpConfig: mcp?.strict, ...compact(obj(given.native)) },
    // Its other switches only add frames, and are always on.
    args: [
      ...(stream?.replay_user_messages && agent === "claude" ? ["--replay-user-messages"] : []),
      ...(stream?.exclude_dynamic_prompt_sections ? ["--exclude-dynamic-system-prompt-sections"] : []),
      ...(given.args ?? []),
    ],
  };
}
