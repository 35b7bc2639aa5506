import type { Host } from "../../../driver/contract.ts";

/**
 * The variables that send Claude Code's commands through the sandbox. They go into `--settings` too, since a settings
 * file outranks the environment. Each command writes its last folder to the temporary one (seen in 2.1.358).
 */
export function sandboxVariables({ sandbox }: Host): Record<string, string> {
  if (sandbox === undefined) return {};
  // Claude Code reads commands' output from here, and would follow a link that one had planted.
  sandbox.reserve(`claude-${process.getuid?.()}`);
  return { CLAUDE_CODE_SHELL: sandbox.shell, CLAUDE_CODE_TMPDIR: sandbox.shared };
}

/** Its own sandbox would start another bubblewrap around the wrapper, which then could not join its namespaces. */
export const OWN_SANDBOX_OFF = { sandbox: { enabled: false } } as const;
