import type { FallbackFlag, SourceFlag } from "./conversation.ts";

/** The flags that choose and launch an agent. */
export interface AgentFlags {
  agent?: string;
  model?: string;
  cwd?: string;
  binary?: string;
  arg?: string[];
  configDir?: string;
  profile?: string;
  claudeBinary?: string;
  claudewheelBinary?: string;
  fromPr?: string;
  script?: string;
  record?: string;
  replay?: string;
  color?: boolean;
  json?: boolean;
}

/** The flags of the commands that run a turn. */
export interface TurnFlags extends AgentFlags {
  effort?: string;
  thinking?: boolean;
  plans?: boolean;
  systemPrompt?: string;
  appendSystemPrompt?: string;
  prompt?: string;
  promptFile?: string;
  promptFromStdin?: boolean;
  expand?: boolean;
  resume?: string;
  continueSession?: boolean;
  fork?: boolean;
  forkAt?: number;
  from?: SourceFlag;
  history?: string;
  fallback?: FallbackFlag[];
  waitForLimit?: number;
  mode?: string;
  readOnly?: boolean;
  skipPermissions?: boolean;
  trustProject?: boolean;
  allow?: string[];
  deny?: string[];
  only?: string[];
  addDir?: string[];
  writePath?: string[];
  bestEffort?: boolean;
  snapshots?: boolean;
  sandbox?: boolean;
  sandboxWrite?: string[];
  sandboxDenyRead?: string[];
  sandboxHost?: string[];
  sandboxEnv?: string[];
  hooks?: string[];
  mcpConfig?: string[];
  image?: string[];
  schema?: string;
  maxCost?: number;
  maxTotalTokens?: number;
  prices?: string;
  timeout?: number;
  idleTimeout?: number;
  keepProcesses?: boolean;
  footer?: boolean;
  raw?: boolean;
}

/** The flags that name a definition. */
export interface DefinitionFlags extends Pick<AgentFlags, "cwd" | "color" | "json"> {
  agentName?: string;
  agentFile?: string;
  var?: Record<string, string>;
}

/** The flags of the commands that read or change the agents' own settings. */
export interface SettingsFlags extends Pick<AgentFlags, "configDir" | "color" | "json"> {
  agent?: string[];
  all?: boolean;
  env?: string[];
  url?: string;
  header?: string[];
  bearerTokenEnvVar?: string;
  reveal?: boolean;
}

/** The flags that say where Temporal is. */
export interface TemporalFlags {
  temporal?: string;
  namespace?: string;
  taskQueue?: string;
}

/** The flags of `batch`, its subcommands and `worker`. */
export interface BatchFlags extends TurnFlags, DefinitionFlags, TemporalFlags {
  concurrency?: number;
  state?: string;
  limit?: number;
  worktree?: boolean;
  base?: string;
  commitMessage?: string;
  setup?: string;
  verify?: string;
  verifyRetries?: number;
  verifyTimeout?: number;
  maxJobCost?: number;
  retryFailed?: boolean;
  dryRun?: boolean;
  output?: string;
}
