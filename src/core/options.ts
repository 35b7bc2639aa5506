import type { AgentEvent } from "./events.ts";
import type { Fallback } from "./native/agents.ts";
import type { Budget, Price } from "./options/budget.ts";
import type { HookSettings, Hooks } from "./options/hooks.ts";
import type { McpServers } from "./options/mcp.ts";
import type { PermissionDecision, PermissionRequest, Permissions } from "./options/permissions.ts";
import type {
  Answers,
  DialogAnswer,
  DialogRequest,
  ElicitationAnswer,
  ElicitationRequest,
  QuestionRequest,
} from "./options/questions.ts";
import type { Sandbox } from "./options/sandbox.ts";
import type { Tool } from "./options/tools.ts";
import type { Schema } from "./options/user-schema.ts";
import type { Transcript } from "./transcript.ts";

/** How much reasoning the model should do. */
export type Effort = "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

/** Timeouts, in milliseconds. `Infinity` turns a timeout off. */
export interface Timeouts {
  /** How long the agent may take to start. After that, the session fails with `start_failed`. Default: 60 seconds. */
  startMs?: number | undefined;
  /**
   * How long the agent may be silent during a turn. The clock stops while a tool runs, a retry is awaited, or reins
   * waits for your callback. Default: 10 minutes.
   */
  idleMs?: number | undefined;
  /** How long each turn may take. Default: no limit. */
  turnMs?: number | undefined;
  /**
   * How long `onPermission`, `onQuestion`, `onElicitation` and `onDialog` may take. After that, the request is denied
   * or declined. Default: no limit.
   */
  permissionMs?: number | undefined;
  /**
   * How long a hook without its own `timeout` may take. Default: 10 minutes, but 10 seconds at the end of a session.
   */
  hookMs?: number | undefined;
}

/** The session options that mean the same on every agent. */
export interface CommonOptions {
  /** The agent's working directory. Default: the current directory. */
  cwd?: string | undefined;
  /** More directories that the agent may use like `cwd`. A relative path starts at `cwd`. Default: none. */
  addDirs?: readonly string[] | undefined;
  /** The model's name. {@link listModels} lists the choices. Default: the agent's setting. */
  model?: string | undefined;
  /** How much reasoning the model should do. Default: the agent's setting. */
  effort?: Effort | undefined;
  /** Whether the model should show its reasoning as `thinking` events. Default: the agent's setting. */
  thinking?: boolean | undefined;
  /**
   * Enables the agent's to-do list tool on agents where that tool is off. The lists arrive as `plan` events. Default:
   * `false`.
   */
  plans?: boolean | undefined;
  /** Replaces the agent's system prompt. Default: the agent's own prompt. */
  systemPrompt?: string | undefined;
  /** Text to append to the system prompt. Default: none. */
  appendSystemPrompt?: string | undefined;

  /** The id of an earlier session to continue. Default: a new session. */
  resume?: string | undefined;
  /** Continues the latest session in `cwd`. Default: `false`. */
  continueLast?: boolean | undefined;
  /** With `resume` or `continueLast`: continues in a copy of the session, which gets a new id. Default: `false`. */
  fork?: boolean | undefined;
  /**
   * Like `fork`, but the copy keeps only this many turns, counted as {@link readSession} counts them. Files are not
   * restored. Default: none.
   */
  forkAt?: number | undefined;
  /**
   * An earlier conversation of any agent, which the new session continues: a transcript, a list of stored events, or
   * the path of a file with either. Default: none.
   */
  history?: Transcript | readonly AgentEvent[] | string | undefined;
  /**
   * The agents that take over, in order, when a turn fails with `rate_limited`, `billing` or a retryable
   * `provider_error`. Default: none.
   */
  fallback?: readonly Fallback[] | undefined;
  /**
   * The longest wait for a rate limit to reset, once no fallback is left. The agent continues after the wait. Default:
   * 0.
   */
  waitForLimitMs?: number | undefined;

  /** Which tool calls may run. Default: the mode `ask`, with no rules. */
  permissions?: Permissions | undefined;
  /**
   * Runs every shell command in an operating-system sandbox, and applies the same limits to the file tools. Default:
   * `false`.
   */
  sandbox?: boolean | Sandbox | undefined;
  /** Approves or denies each tool call that the rules and the mode leave open. Default: such calls are denied. */
  onPermission?: ((request: PermissionRequest) => PermissionDecision | Promise<PermissionDecision>) | undefined;
  /** Your functions that run at fixed points, such as before each tool call. Default: none. */
  hooks?: Hooks | undefined;
  /**
   * Hooks in Claude Code's format, which reins runs on every agent. A relative path starts at the current directory.
   * Default: none.
   */
  hookSettings?: HookSettings | readonly HookSettings[] | undefined;
  /**
   * Whether the project's own hooks, plugins, extensions and MCP servers may run. Default: `false` in the mode
   * `read-only` or with `sandbox`, and otherwise `true`.
   */
  trustProject?: boolean | undefined;
  /** Answers the agent's questions to the user. Return `undefined` to decline. Default: questions are declined. */
  onQuestion?: ((request: QuestionRequest) => Answers | undefined | Promise<Answers | undefined>) | undefined;
  /** Answers an MCP server's requests for user input. Default: such requests are declined. */
  onElicitation?: ((request: ElicitationRequest) => ElicitationAnswer | Promise<ElicitationAnswer>) | undefined;
  /** Answers the agent's own dialogs of the kinds in `dialogKinds`. Default: none. */
  onDialog?: ((request: DialogRequest) => DialogAnswer | Promise<DialogAnswer>) | undefined;
  /** The kinds of dialog that `onDialog` can answer, by the agent's names for them. Default: none. */
  dialogKinds?: readonly string[] | undefined;

  /** Your functions that the model can call. These tools need no approval in any mode. Default: none. */
  tools?: readonly Tool[] | undefined;
  /**
   * MCP servers for this session only, in addition to the user's own. `permissions` applies to their tools. Default:
   * none.
   */
  mcpServers?: McpServers | readonly McpServers[] | undefined;

  /** The schema of the answer in every turn. The `output` option of a turn replaces it. Default: none. */
  output?: Schema | undefined;

  /**
   * Records `cwd` before and after each turn. This enables `turn.diff()` and `turn.undo()`, and adds the changes of
   * shell commands to `changedFiles`. Default: `false`.
   */
  snapshots?: boolean | undefined;

  /** Caps on cost and tokens. Default: no caps. */
  budget?: Budget | undefined;
  /**
   * Prices by model name, or the path of a JSON file with them. reins uses them when the agent reports no cost.
   * Default: the built-in price list.
   */
  prices?: Readonly<Record<string, Price>> | string | undefined;
  /** Timeouts for the start, for turns and for callbacks. */
  timeouts?: Timeouts | undefined;

  /**
   * The agent's executable: a path, or a name to find on `PATH`. The search skips relative `PATH` entries. Default: the
   * agent's usual command.
   */
  binary?: string | undefined;
  /** More arguments for the executable, passed unchanged. Default: none. */
  args?: readonly string[] | undefined;
  /** Environment variables to set for the agent. The value `undefined` removes a variable. Default: none. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** Whether the agent inherits this process's environment. With `false`, it gets only `env`. Default: `true`. */
  inheritEnv?: boolean | undefined;
  /**
   * The settings and credentials directory of another account. reins sets the agent's own variable for it, such as
   * `CODEX_HOME`. Default: the agent's usual directory.
   */
  configDir?: string | undefined;
  /** The claudewheel profile through which Claude Code is started. Default: none. */
  profile?: string | undefined;
  /** A wrapper command and its arguments. reins appends the agent's command line to them. Default: none. */
  commandPrefix?: readonly string[] | undefined;
  /**
   * Leaves processes that the agent started, such as a development server, running after the session. Default: `false`.
   */
  keepProcesses?: boolean | undefined;

  /** The path of a cassette to record. The file is written when the session closes. Default: none. */
  record?: string | undefined;
  /** The path of a cassette to replay instead of starting the agent. Default: none. */
  replay?: string | undefined;

  /** Called with every event, including events between turns. Default: none. */
  onEvent?: ((event: AgentEvent) => void) | undefined;
  /** Called with the text of each protocol message from the agent, before reins turns it into events. Default: none. */
  onFrame?: ((text: string) => void) | undefined;
  /** Closes the session when aborted. A running turn fails with `aborted`. Default: none. */
  signal?: AbortSignal | undefined;
}

/** The options of one turn. {@link ask} takes them too. */
export interface SendOptions {
  /** Stops the turn when aborted. The turn fails with `aborted`, and the session stays usable. Default: none. */
  signal?: AbortSignal | undefined;
  /** How long this turn may take. Default: `timeouts.turnMs`. */
  timeoutMs?: number | undefined;
  /**
   * Lets the agent act on `/commands` and `@files` in the prompt. Otherwise the prompt is literal text. Default:
   * `false`.
   */
  expand?: boolean | undefined;
  /**
   * The schema that the answer must fit. The validated value is in `result.output`. Default: the session's `output`.
   */
  output?: Schema | undefined;
}
