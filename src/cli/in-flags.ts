const FLAGS: Readonly<Record<string, string>> = {
  binary: "--binary",
  model: "--model",
  resume: "--resume",
  continueLast: "--continue-session",
  fork: "--fork",
  cwd: "--cwd",
  agent: "--agent",
  effort: "--effort",
  trustProject: "--trust-project",
  deny: "--deny",
  only: "--only",
  writePaths: "--write-path",
  hookSettings: "--hooks",
  expand: "--expand",
  variables: "--var",
  configDir: "--config-dir",
  profile: "--profile",
  prices: "--prices",
  record: "--record",
  prompt: "--prompt",
  state: "--state",
  worktree: "--worktree",
  verify: "--verify",
  maxCostUsd: "--max-cost",
  mcpServers: "--mcp-config",
  replay: "--replay",
  "native.script": "--script",
  "budget.maxCostUsd": "--max-cost",
  "budget.maxTotalTokens": "--max-total-tokens",
  "permissions.bestEffort": "--best-effort",
  "permissions.mode": "--mode",
};

/** A message from the library, with its options called by their flags. */
export function inFlags(message: string): string {
  const flagged = (whole: string, name: string): string => (Object.hasOwn(FLAGS, name) ? `${FLAGS[name]}` : whole);
  return message.replace(/"([\w.]+)"(?![:,]\S)/g, flagged).replace(/(?<=^| {2}- )([\w.]+)(?=: )/g, flagged);
}
