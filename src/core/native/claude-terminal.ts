import type { ClaudeOptions } from "./claude.ts";

/** The `native` options of `claude-terminal`. */
export interface ClaudeTerminalOptions extends Omit<ClaudeOptions, "maxTurns"> {
  /** Called with the bytes that Claude Code writes to its terminal. Secrets in them are not masked. */
  onOutput?: ((bytes: Uint8Array) => void) | undefined;
}
