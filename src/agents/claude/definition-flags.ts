import type { CommonOptions } from "../../core/types.ts";
import { compact, obj } from "../../support/json.ts";

/** The keys of a definition that are Claude Code's own flags, since version 2 is the format of a tool for it. */
interface Keys {
  name: string;
  mcp?: { strict?: boolean };
  stream?: { replay_user_messages: boolean; exclude_dynamic_prompt_sections: boolean };
}

/** The caller's `native` and `args` with what a definition adds to them. Another agent gets nothing. */
export function definitionFlags(
  { name, mcp, stream }: Keys,
  agent: string,
  given: CommonOptions & { native?: unknown },
): { native: unknown; args: string[] } | undefined {
  if (agent !== "claude" && agent !== "claude-terminal") return undefined;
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
