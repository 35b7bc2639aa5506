import type { ZodType } from "zod";
import type { Capabilities, ContextUsage, Effort, ModelInfo, ReinsError } from "../core/types.ts";
import type { Image } from "../support/image.ts";
import type { JsonObject } from "../support/json.ts";
import type { Host } from "./host.ts";
import type { ServerTable, ToolOffer } from "./offers.ts";
import type { SessionStore } from "./past/store.ts";
import type { ScriptedAgent } from "./scripted.ts";
import type { StoredSettings } from "./stored.ts";
import type { ToolTable } from "./tool-table.ts";

/** The checked options that a driver acts on. Nothing that its capabilities rule out is set. */
export interface DriverOptions<Native = unknown> {
  /** Absolute, with symbolic links resolved. */
  cwd: string;
  /** The agent's home folder. With `cwd`, it makes these options the `Places` that give a path its meaning. */
  home: string;
  /** More folders that count as `cwd` does, likewise resolved. An agent that keeps a workspace must be told of them. */
  addDirs: readonly string[];
  /** The environment that the agent will get, for drivers that merge with settings found there. */
  env: Readonly<Record<string, string>>;
  /** The part of it that the caller gave, where `undefined` removes a variable. It outranks the agent's own settings. */
  givenEnv: Readonly<Record<string, string | undefined>>;
  /** The caller's extra arguments. The host passes them. */
  args: readonly string[];
  model: string | undefined;
  effort: Effort | undefined;
  thinking: boolean | undefined;
  /** The tool for a to-do list must be on. Otherwise it stays as the agent has it. */
  plans: true | undefined;
  systemPrompt: string | undefined;
  appendSystemPrompt: string | undefined;
  /**
   * The session to go on with: the one with `id`, or else the latest in `cwd`. A fork with `cut` must end just before
   * the stored prompt that gave that value.
   */
  history: { id: string | undefined; fork: boolean; cut?: string | undefined } | undefined;
  /** `false` keeps the checkout's own code from running. Otherwise the agent's own trust rules apply. */
  trustProject: boolean;
  /** Someone is there to approve calls. */
  attended: boolean;
  dialogKinds: readonly string[];
  /** The in-process tools to offer. A call goes to `Host.calls.callTool`, after the gate. */
  tools: readonly ToolOffer[];
  /** Their values must reach the servers as they are, with nothing expanded, and by no argument of the agent's. */
  mcpServers: ServerTable;
  /** A cap is set, so each model call must be reported before the next begins, and before its tools run if that can be. */
  capped: boolean;
  native: Partial<Native>;
}

export interface Prompt {
  text: string;
  /** Unless set, the text must reach the model as written. */
  expand: boolean;
  /** If the model is known not to see images, the prompt is refused as `unsupported`. */
  images: readonly Image[];
  /** `text` already asks for this, and the host checks the answer. An agent that can hold the model to it may do so. */
  outputSchema: JsonObject | undefined;
}

/** How a turn that did not fail came to its end. */
export type Finish = "completed" | "interrupted";

export type Ending = Finish | ReinsError;

/** A live agent. The host calls `prompt` for one turn at a time. */
export interface Connection {
  /** Read afresh for every result, so a driver keeps it current. */
  readonly info: { sessionId: string; agentVersion?: string | undefined; model?: string | undefined };
  /** The file in which the agent keeps this session in Claude Code's format, for hooks that read it. */
  readonly transcriptPath?: string | undefined;
  /** Resolves once the agent has finished any work that it began by itself between turns. */
  ready?(): Promise<void>;
  /**
   * Runs one turn, and settles when the agent and its subagents have finished it. `completed` needs
   * positive evidence from the protocol. A failure rejects. It need not settle if the agent dies.
   */
  prompt(prompt: Prompt): Promise<Finish>;
  /** Makes the running `prompt` settle, and stops the command that it runs. May come right after `prompt`. */
  interrupt(): Promise<void>;
  /**
   * Adds literal text to the running `prompt`, which then settles only after the model has answered it too.
   * `false` means that it came too late and was not delivered. May come right after `prompt`.
   */
  steer?(text: string): Promise<boolean>;
  /** Whether the agent knows this model's price. Default: yes, if it has the capability `cost`. */
  reportsCost?(model: string): Promise<boolean>;
  /** Asks the agent to clean up. The host then stops the process. */
  close?(): Promise<void>;
  /** Sends one raw request. */
  control(method: string, params: JsonObject): Promise<unknown>;
  setModel?(model: string): Promise<void>;
  /** Called when `Host.policy.mode` has changed, with the agent's own mode if one was asked for. Rejecting undoes it. */
  setMode?(nativeMode: string | undefined): Promise<void>;
  contextUsage?(): Promise<ContextUsage>;
  listModels?(): Promise<ModelInfo[]>;
}

/** Everything that reins knows about one agent. A driver only translates. */
export interface Driver<Native = unknown> {
  /** As its makers write it. */
  readonly displayName: string;
  /** Absent for a protocol that many programs speak, where the caller must give `binary`. */
  readonly program?: { binary: string; package: string; testedVersion: string; oldestVersion: string };
  /** It runs the program of another driver in another way, so it is not detected as an agent of its own. */
  readonly isVariant?: boolean;
  /** It may drop a prompt from its history when the provider refuses the first request for it. */
  readonly forgetsFailedTurns?: boolean;
  /** It starts no program. */
  readonly inProcess?: boolean;
  readonly capabilities: Capabilities;
  readonly tools: ToolTable;
  /** It takes in-process tools among its own, by their `directName`, and not only as MCP tools. */
  readonly hasDirectTools?: boolean;
  /** The variables by which the agent tells that it runs inside itself. They are not inherited. */
  readonly nestingVariables?: RegExp;
  /** The names of models that it resolves itself. Their price is looked up once it has said which model it means. */
  readonly modelAliases?: RegExp;
  /** Checks the `native` option. Without it, none is accepted. */
  readonly nativeSchema?: ZodType;
  /** The keys of `native` that set the agent's own permissions, and so make `native` the default mode. */
  readonly nativePermissionKeys?: readonly string[];
  /** Its tools already have the names and shapes that `hookSettings` hooks expect, so they are passed on as they are. */
  readonly hasHookFormatTools?: boolean;
  /** The files of that format whose hooks it runs itself, relative to the project or the home folder. */
  readonly hookFiles?: readonly string[];
  /** The variables that make it keep its settings and credentials in a folder. */
  configVariables?(folder: string): Record<string, string>;
  /** The command that starts it under a named profile. Its own command line follows. */
  profileCommand?(profile: string, native: Partial<Native>): string[];
  /** Where it keeps the user's MCP servers and skills. */
  stored?(): Promise<StoredSettings>;
  /** Where it keeps its sessions, if it keeps any. `readPast` in history/past.ts reads one of them into turns. */
  sessions?(): Promise<SessionStore>;
  /** The keys in its frames that a cassette leaves out, since they quote the user's settings or vary with the machine. */
  readonly unrecordedKeys?: RegExp;
  /** Whether a frame only tells of what the user has set up. If so, the name of the one thing that it is about, or "". */
  announces?(frame: JsonObject): string | undefined;
  /**
   * For an agent that would lose a turn with two processes on one session, so that the second is refused: the
   * processes that it has itself noted as having the session open. The host knows those that reins started.
   */
  writersOf?(sessionId: string, options: DriverOptions<Native>): Promise<{ pid: number; startedAt: number }[]>;
  /** Recognises an exit during start-up from the end of the agent's output. */
  explainExit?(output: string, options: DriverOptions<Native>): ReinsError | undefined;
  /** Launches the agent. Resolves once the gate is proven to be in place and the session's id is known. */
  open(options: DriverOptions<Native>, host: Host): Promise<Connection>;
  /** How the scripted model talks to this agent. */
  scripted?(): Promise<ScriptedAgent>;
}
