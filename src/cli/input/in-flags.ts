import type { Problem } from "../../index.ts";

/** The options whose flag is their own name. */
const NAMESAKES = `binary model resume fork forkAt cwd agent effort plans trustProject deny only expand configDir profile prices record
  replay history fallback snapshots force redo prompt state worktree verify setup base commitMessage retryFailed draft permissions.mode permissions.bestEffort budget.maxTotalTokens native.script`;
const flagOf = (option: string): string => `--${option.replace(/.*\./, "").replace(/[A-Z]/g, "-$&").toLowerCase()}`;

const FLAGS: Readonly<Record<string, string>> = {
  ...Object.fromEntries(NAMESAKES.split(/\s+/).map((option) => [option, flagOf(option)])),
  continueLast: "--continue-session",
  waitForLimitMs: "--wait-for-limit",
  agents: "--agent",
  pullRequests: "--pr",
  addDirs: "--add-dir",
  sandbox: "--sandbox",
  "sandbox.write": "--sandbox-write",
  "sandbox.denyRead": "--sandbox-deny-read",
  "sandbox.hosts": "--sandbox-host",
  "sandbox.passEnv": "--sandbox-env",
  keepProcesses: "--keep-processes",
  writePaths: "--write-path",
  hookSettings: "--hooks",
  variables: "--var",
  mcpServers: "--mcp-config",
  maxCostUsd: "--max-cost",
  "budget.maxCostUsd": "--max-cost",
};

/** A message from the library, with its options called by their flags. */
export function inFlags({ message, parts }: Omit<Problem, "option">, flags = FLAGS): string {
  return (
    parts?.map((part) => (typeof part === "string" ? part : (flags[part.option] ?? part.text))).join("") ?? message
  );
}
