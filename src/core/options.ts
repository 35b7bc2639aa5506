import type { Budget, Price } from "./budget.ts";
import type { AgentEvent } from "./events.ts";
import type { HookSettings, Hooks } from "./options/hooks.ts";
import type { McpServers } from "./mcp.ts";
import type { PermissionDecision, PermissionRequest, Permissions } from "./permissions.ts";
import type {
  Answers,
  DialogAnswer,
  DialogRequest,
  ElicitationAnswer,
  ElicitationRequest,
  QuestionRequest,
} from "./options/questions.ts";
import type { Tool } from "./tools.ts";
import type { Schema } from "./options/user-schema.ts";

export const EFFORTS = ["minimal", "low", "medium", "high", "xhigh", "max"] as const;

/** How hard the model should think. */
export type Effort = "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

/** Deadlines, in milliseconds. `Infinity` switches one off. */
export interface Timeouts {
  /** For the agent to start and shake hands. Default: 60 seconds. */
  startMs?: number | undefined;
  /** For silence during a turn, not counted while a tool runs or reins waits for you. Default: 10 minutes. */
  idleMs?: number | undefined;
  /** For each turn. Default: none. */
  turnMs?: number | undefined;
  /** For each answer from `onPermission`, `onQuestion`, `onElicitation` and `onDialog`. Default: none. */
  permissionMs?: number | undefined;
  /** For each hook without a `timeout` of its own. Default: 10 minutes, and 10 seconds at the end of a session. */
  hookMs?: number | undefined;
}

/** The options that mean the same on every agent. Where one is left out, the agent's own settings apply. */
export interface CommonOptions {
  /** The directory that the agent works in. Default: the current one. */
  cwd?: string | undefined;
  model?: string | undefined;
  effort?: Effort | undefined;
  /** `true` asks the model to show its reasoning as `thinking` events; `false` asks it not to. */
  thinking?: boolean | undefined;
  /** Replaces the agent's system prompt. */
  systemPrompt?: string | undefined;
  /** Adds to the agent's system prompt. */
  appendSystemPrompt?: string | undefined;

  /** The id of an earlier session to go on with. */
  resume?: string | undefined;
  /** Goes on with the latest session in `cwd`. */
  continueLast?: boolean | undefined;
  /** With `resume` or `continueLast`: goes on in a copy that has a new id. */
  fork?: boolean | undefined;

  permissions?: Permissions | undefined;
  /** Decides the calls that the policy leaves open. Without it they are denied. */
  onPermission?: ((request: PermissionRequest) => PermissionDecision | Promise<PermissionDecision>) | undefined;
  hooks?: Hooks | undefined;
  /** Hooks in Claude Code's format, which reins runs on every agent. A relative path starts at the current directory. */
  hookSettings?: HookSettings | readonly HookSettings[] | undefined;
  /** `false` keeps the checkout's own hooks, plugins, extensions and servers from running. The default under `read-only`. */
  trustProject?: boolean | undefined;
  /** Answers the agent's questions. Returning `undefined`, or having no handler, declines. */
  onQuestion?: ((request: QuestionRequest) => Answers | undefined | Promise<Answers | undefined>) | undefined;
  /** Answers MCP servers' requests for input. Without it they are declined. */
  onElicitation?: ((request: ElicitationRequest) => ElicitationAnswer | Promise<ElicitationAnswer>) | undefined;
  /** Answers the agent's own dialogs of the kinds in `dialogKinds`. */
  onDialog?: ((request: DialogRequest) => DialogAnswer | Promise<DialogAnswer>) | undefined;
  dialogKinds?: readonly string[] | undefined;

  /** Functions of yours for the model to call. Passing one allows it, in every mode. */
  tools?: readonly Tool[] | undefined;
  /** MCP servers for this session alone, beside the user's own. Their calls pass the gate like any other. */
  mcpServers?: McpServers | readonly McpServers[] | undefined;

  /** The default of `output` for every turn. */
  output?: Schema | undefined;

  budget?: Budget | undefined;
  /** Prices by model, or the path of a JSON file of them, for where the agent reports no cost. They outrank the built-in list. */
  prices?: Readonly<Record<string, Price>> | string | undefined;
  timeouts?: Timeouts | undefined;

  /** The agent's executable: a path, or a name to find on `PATH`. */
  binary?: string | undefined;
  /** More arguments for the executable, passed as they are. */
  args?: readonly string[] | undefined;
  /** Variables to add to the agent's environment. `undefined` removes one. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** `false` gives the agent only `env`. */
  inheritEnv?: boolean | undefined;
  /** Another account's directory of settings and credentials, which is set through the agent's own variable. */
  configDir?: string | undefined;
  /** A claudewheel profile, through which Claude Code is started. */
  profile?: string | undefined;
  /** A command and its arguments that start the agent, whose own command line follows them. */
  commandPrefix?: readonly string[] | undefined;
  /** Leaves what the agent started, such as a development server, running after the session. */
  keepProcesses?: boolean | undefined;

  /** The path of a cassette, which is written when the session closes. */
  record?: string | undefined;
  /** The path of a cassette to play in the place of the agent. */
  replay?: string | undefined;

  /** Sees every event, those between turns too. */
  onEvent?: ((event: AgentEvent) => void) | undefined;
  /** Sees the text of every frame as the agent wrote it, before it becomes events. */
  onFrame?: ((text: string) => void) | undefined;
  /** Closes the session. A running turn fails with `aborted`. */
  signal?: AbortSignal | undefined;
}

/** The key under which a maker of options, such as a definition, leaves warnings for the session to report. */
export const WARNINGS: unique symbol = Symbol("warnings");

/** Options for one turn. */
export interface SendOptions {
  /** Stops the turn, which fails with `aborted`. The session stays usable. */
  signal?: AbortSignal | undefined;
  /** Replaces `timeouts.turnMs` for this turn. */
  timeoutMs?: number | undefined;
  /** Lets the agent act on `/commands` and `@files` in the prompt. Default: the prompt is literal text. */
  expand?: boolean | undefined;
  /** Makes the answer a value that fits this schema, in `result.output`. */
  output?: Schema | undefined;
}
