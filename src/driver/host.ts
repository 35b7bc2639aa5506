import type { AgentEvent, EventOf } from "../core/events.ts";
import type { JsonObject } from "../support/json.ts";
import type { PermissionMode } from "../core/permissions.ts";
import type { DialogAnswer, DialogRequest, ElicitationAnswer, ElicitationRequest, Question } from "../core/options/questions.ts";
import type { NativeCall } from "./tool-table.ts";
import type { ToolReply } from "../core/tools.ts";

export type FileChange = Pick<EventOf<"file_changed">, "path" | "change" | "diff">;

/**
 * What a driver reports. The host completes it: it adds `raw`, names each result after its call,
 * drops a second report of the same call, and sends `file_changed` for a result that succeeded.
 */
export type DriverEvent =
  | Exclude<
      AgentEvent,
      { type: `tool_${string}` | "session_started" | "file_changed" | "permission" | "usage" | "budget" | "result" }
    >
  | Omit<EventOf<"session_started">, "agent">
  /** Without a cost, the host estimates one, unless a later report will bring it. */
  | (EventOf<"usage"> & { costFollows?: true })
  | ({ type: "tool_call" } & NativeCall)
  | {
      type: "tool_result";
      callId: string;
      output: string;
      isError: boolean;
      changes?: FileChange[] | undefined;
      /** The structured result, from an agent with `hasHookFormatTools`. */
      detail?: unknown;
    }
  /** The agent's own rules refused the call. */
  | { type: "tool_refused"; callId: string; reason: string };

export interface LaunchRequest {
  /** The caller's `args` follow these. */
  args: readonly string[];
  /** Laid over the session's environment. `undefined` removes a variable. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Default: the session's directory. */
  cwd?: string;
  /** Default: one JSON object a line. */
  framing?: "lines" | "content-length";
  /** The agent does not exit when its input closes, so a close need not wait for that. */
  ignoresEndOfInput?: boolean;
  /** Translates one frame. If it emits nothing, or throws, the frame becomes a `native` event. */
  onFrame(frame: JsonObject): void;
  /** Picks out a reply to the driver that quotes the user's settings. It becomes a `native` event without `raw`. */
  isPrivate?(frame: JsonObject): boolean;
  /** Sees each line that is not a frame, which also becomes an `unparsed` event. */
  onText?(line: string): void;
}

export interface TerminalRequest extends Pick<LaunchRequest, "args" | "env"> {
  onOutput(bytes: Buffer): void;
}

/** The terminal that an agent runs in. */
export interface Terminal {
  type(keys: string): void;
  /** The end of what it has shown, as plain text. */
  text(): string;
}

/** Writes one frame to the agent. It never throws: a dead agent shows through `Host.signal`. */
export type SendFrame = (frame: JsonObject) => void;

/** A request to a private endpoint. `signal` fires if the agent hangs up before the answer. */
export interface EndpointRequest {
  path: string;
  body: JsonObject;
  signal: AbortSignal;
}

/** A loopback URL that takes JSON by POST from whoever sends `Authorization: Bearer <token>`. */
export interface Endpoint {
  url: string;
  token: string;
}

/** A request to a server of the agent's. */
export interface HttpRequest {
  url: string;
  method: string;
  path: string;
  headers: Readonly<Record<string, string>>;
  body?: JsonObject | undefined;
  /** Makes the reply a stream of server-sent events, and takes the data of each. The reply then has no text. */
  onEvent?: ((data: string) => void) | undefined;
}

export interface HttpReply {
  status: number;
  isJson: boolean;
  text: string;
}

/** The session's policy, as far as a driver needs it to set the agent up. */
export interface PolicyView {
  readonly mode: PermissionMode;
  /** Whether every call of a tool is denied for the whole session, so that it can be taken from the model's list. */
  deniesAll(tool: string, nativeTool?: string): boolean;
  /** Stricter than `deniesAll("bash")`, for an agent that has only the shell to read with: not even reading is left to it. */
  readonly deniesShell: boolean;
  /** The MCP tools that are denied outright, as `mcp__<server>__<tool>`, where `*` stands for anything. */
  readonly deniedMcpTools: readonly string[];
  /** Whether `deny` or `only` holds back any call of a tool. */
  restricts(tool: string): boolean;
  /** Whether every call of a tool would run unasked and unseen by hooks. A tool that the gate cannot see must be off unless this holds. */
  allowsAll(tool: string): boolean;
}

export type Verdict =
  /** `nativeInput` is present only when the call must run with changed input. */
  { decision: "allow"; nativeInput?: JsonObject | undefined } | { decision: "deny"; reason: string };

/** The gate has no objection and no opinion: the agent's own settings decide, and its prompt goes to `Host.approve`. */
export interface Deferral {
  decision: "defer";
  nativeInput?: JsonObject | undefined;
}

export interface GateContext {
  /** Fires when the agent withdraws the request. */
  signal?: AbortSignal | undefined;
  /** The agent is in a restrictive mode of its own, which the gate's approval must not lift. */
  agentRestricts?: boolean | undefined;
  /** The agent's own ideas for lasting rules, in the syntax of reins. */
  suggestions?: string[] | undefined;
  needsPerson?: boolean | undefined;
  /** The answer to this request cannot carry changed input, so an answer that changes it is a denial. */
  fixedInput?: boolean | undefined;
}

/** Everything that a driver may do. No method that answers the agent ever rejects: a failure is a refusal. */
export interface Host {
  /** Fires when the agent has exited or the session has ended. Its reason is a ReinsError. */
  readonly signal: AbortSignal;
  readonly policy: PolicyView;

  /** Starts the agent's executable, once. The host reads it, watches it and stops it. */
  launch(request: LaunchRequest): Promise<SendFrame>;
  /** Like `launch`, but in a pseudo-terminal. What it shows there is no frame. */
  launchInTerminal(request: TerminalRequest): Promise<Terminal>;
  /** Treats text that arrived another way, such as a server-sent event, like a line of the agent's output. */
  receive(text: string, onFrame: (frame: JsonObject) => void): void;
  /** Resolves when the caller has room for more events. A request that can overtake the frames before it awaits this. */
  drained(): Promise<void>;
  /** Opens a private endpoint, before `launch`. Its handler returns the JSON reply, or `undefined` for none. */
  serve(handler: (request: EndpointRequest) => Promise<unknown>): Promise<Endpoint>;
  /** Resolves once the whole reply has been read. Rejects if the connection fails. */
  http(request: HttpRequest): Promise<HttpReply>;
  /**
   * Gives what `read` finds outside the wire: on the disk, in the environment, or by chance. A cassette keeps that, so
   * it must be JSON and hold no more than is needed. A replay does not call `read`.
   */
  observe<Value>(name: string, read: () => Value): Value;
  /** Writes a file that only this user can read, and returns its path. It is removed with the session. */
  privateFile(name: string, content: string): Promise<string>;
  /** Ends the session as `agent_crashed` while the process may still live, as when its event stream or gate is lost. */
  lose(message: string): void;
  /** Keeps a value out of all events and errors. */
  hide(secret: string): void;

  emit(event: DriverEvent): void;
  /** Decides a call before it runs, and reports it as a `tool_call` if the driver has not. */
  gate(call: NativeCall, context?: GateContext): Promise<Verdict | Deferral>;
  /** Answers the agent's own permission prompt. A call that the gate has decided is not put to the caller twice. */
  approve(call: NativeCall, context?: GateContext): Promise<Verdict>;
  /** Runs an in-process tool by its `name`. `signal` fires when the agent withdraws the call. */
  callTool(name: string, input: unknown, signal?: AbortSignal): Promise<ToolReply>;
  /** For an agent that can be held before a model call: whether the budget leaves room for it. If not, the turn is being stopped. */
  mayCallModel(): Promise<boolean>;
  /** Resolves with the chosen answers to each question, or `undefined` when declined. */
  askUser(questions: Question[], signal?: AbortSignal): Promise<string[][] | undefined>;
  elicit(request: Omit<ElicitationRequest, "signal">, signal?: AbortSignal): Promise<ElicitationAnswer>;
  showDialog(request: Omit<DialogRequest, "signal">, signal?: AbortSignal): Promise<DialogAnswer>;
}
