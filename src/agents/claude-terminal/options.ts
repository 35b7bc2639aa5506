import type { ClaudeOptions } from "../claude/options.ts";

/** The options of Claude Code in a terminal. */
export interface ClaudeTerminalOptions extends Omit<ClaudeOptions, "maxTurns"> {
  /** Sees the bytes that Claude Code writes to its terminal. Secrets in them are not masked. */
  onOutput?: ((bytes: Uint8Array) => void) | undefined;
}
