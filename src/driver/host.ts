import type {
  DialogAnswer,
  DialogRequest,
  ElicitationAnswer,
  ElicitationRequest,
  Question,
} from "../core/options/questions.ts";
import type { PermissionMode } from "../core/types.ts";
import type { JsonObject } from "../support/json.ts";
import type { Words } from "../support/problems.ts";
import type { Endpoint, EndpointRequest, HttpReply, HttpRequest, SendFrame } from "../wire/shapes.ts";
import type { Emit } from "./events.ts";
import type { ToolReply } from "./offers.ts";
import type { NativeCall } from "./tool-table.ts";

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
  /** Sees each line of its standard error. A replay has none. */
  onLog?(line: string): void;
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

/** The session's policy, as far as a driver needs it to set the agent up. */
export interface PolicyView {
  readonly mode: PermissionMode;
  /** Whether every call of a tool is denied for the whole session, so that it can be taken from the model's list. */
  deniesAll(tool: string, nativeTool?: string): boolean;
  /** Stricter than `deniesAll("bash")`, for an agent that has only the shell to read with: not even reading is left to it. */
  readonly deniesShell: boolean;
  /** The MCP tools that are denied outright, as `mcp__<server>__<tool>`, where `*` stands for anything. */
  readonly deniedMcpTools: readonly string[];
  /** Whether the rules deny every edit, or every edit outside the places that they list. */
  readonly confinesEdits: boolean;
  /** Whether `deny` or `only` holds back any call of a tool. */
  restricts(tool: string): boolean;
  /** Whether every call of a tool would run unasked and unseen by hooks. A tool that the gate cannot see must be off unless this holds. */
  allowsAll(tool: string): boolean;
}

export type Verdict =
  /** `nativeInput` is present only when the call must run with changed input. */
  { decision: "allow"; nativeInput?: JsonObject | undefined } | { decision: "deny"; reason: string };

/** The gate has no objection and no opinion: the agent's own settings decide, and its prompt goes to `calls.approve`. */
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

/** The agent's process, and all that reaches it. */
export interface ProcessHost {
  /** Starts the agent's executable, once. The host reads it, watches it and stops it. */
  launch(request: LaunchRequest): Promise<SendFrame>;
  /** Like `launch`, but in a pseudo-terminal. What it shows there is no frame. */
  launchInTerminal(request: TerminalRequest): Promise<Terminal>;
  /** Opens a private endpoint, before `launch`. Its handler returns the JSON reply, or `undefined` for none. */
  serve(handler: (request: EndpointRequest) => Promise<unknown>): Promise<Endpoint>;
  /** Resolves once the whole reply has been read. Rejects if the connection fails. */
  http(request: HttpRequest): Promise<HttpReply>;
  /** Gives what `read` finds on the disk, in the environment or by chance. A cassette of format 1 answers in its place. */
  observe<Value>(name: string, read: () => Value): Value;
  /** Writes a file that only this user can read, and returns its path. It is removed with the session. */
  privateFile(name: string, content: string): Promise<string>;
  /** Ends the session as `agent_crashed` while the process may still live, as when its event stream or gate is lost. */
  lose(message: string): void;
}

/** A session's sandbox. The driver must make its agent run every command through `shell`, or through a line from `lineFor`. */
export interface SandboxHost {
  /** The path of a program that is named `bash`, and that runs bash inside the sandbox. */
  readonly shell: string;
  /** A folder that both the agent and its commands can write, under one path. */
  readonly shared: string;
  /** Makes a folder in `shared` that commands can only read. */
  reserve(name: string): void;
  /** A line of plain words with which any shell gives way to `shell`, which then runs `command`. */
  lineFor(command: string): string;
}

/** Everything that a driver may do. No method that answers the agent ever rejects: a failure is a refusal. */
export interface Host {
  /** Fires when the agent has exited or the session has ended. Its reason is a ReinsError. */
  readonly signal: AbortSignal;
  /** A cassette of format 1 is playing. It predates the driver's newer checks and leniencies, so they are left out. */
  readonly playsFormat1?: true;
  readonly policy: PolicyView;
  readonly process: ProcessHost;
  readonly sandbox?: SandboxHost | undefined;
  /** What the agent says. */
  readonly events: {
    emit: Emit;
    warn(message: Words): void;
    /** Treats text that arrived another way, such as a server-sent event, like a line of output. Returns whether it was a frame. */
    receive(text: string, onFrame: (frame: JsonObject) => void): boolean;
    /** Resolves when the caller has room for more events. A request that can overtake the frames before it awaits this. */
    drained(): Promise<void>;
    /** Keeps a value out of all events and errors. */
    hide(secret: string): void;
  };
  /** What the agent wants to do. */
  readonly calls: {
    /** Decides a call before it runs, and reports it as a `tool_call` if the driver has not. */
    gate(call: NativeCall, context?: GateContext): Promise<Verdict | Deferral>;
    /** Answers the agent's own permission prompt. A call that the gate has decided is not put to the caller twice. */
    approve(call: NativeCall, context?: GateContext): Promise<Verdict>;
    /** Runs an in-process tool by its `name`. `signal` fires when the agent withdraws the call. */
    callTool(name: string, input: unknown, signal?: AbortSignal, callId?: string): Promise<ToolReply>;
    /** For an agent that can be held before a model call: whether the budget leaves room for it. If not, the turn is being stopped. */
    mayCallModel(): Promise<boolean>;
    /** Whether the turn is being stopped, so that `Connection.interrupt` has come or is about to. */
    isStopping(): boolean;
  };
  /** What the agent asks its user. */
  readonly user: {
    /** Resolves with the chosen answers to each question, or `undefined` when declined. */
    ask(questions: Question[], signal?: AbortSignal): Promise<string[][] | undefined>;
    elicit(request: Omit<ElicitationRequest, "signal">, signal?: AbortSignal): Promise<ElicitationAnswer>;
    showDialog(request: Omit<DialogRequest, "signal">, signal?: AbortSignal): Promise<DialogAnswer>;
  };
}
