import type { ErrorCode } from "../errors.ts";
import type { ToolInput } from "../permissions.ts";

/** What every hook is told. */
export interface HookContext {
  sessionId: string;
  agent: string;
  cwd: string;
  /** Fires when the hook has timed out, or its turn has stopped. */
  signal: AbortSignal;
}

/** What a hook is told of a tool call. */
export interface HookCall {
  callId: string;
  tool: string;
  nativeTool: string;
  input: ToolInput;
  parentCallId?: string | undefined;
}

/** A hook may return nothing, and may be async. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function without a return statement must fit
export type HookReturn<Answer> = Answer | void | Promise<Answer | void>;

/**
 * Functions that run at fixed points, on every agent. If `prompt` or `beforeTool` throws or times out,
 * that is a denial. Any hook that does is a `warning`.
 */
export interface Hooks {
  /** Runs before `startSession` resolves. `context` is added to the first prompt. */
  sessionStart?: ((event: HookContext & { resumed: boolean }) => HookReturn<{ context: string }>) | undefined;
  /** Refuses a prompt, which fails its turn, or adds `context` to it. */
  prompt?:
    | ((
        event: HookContext & { prompt: string },
      ) => HookReturn<{ decision: "deny"; reason: string } | { context: string }>)
    | undefined;
  /** Denies a call, or changes keys of its input. It cannot approve one. */
  beforeTool?:
    | ((event: HookContext & HookCall) => HookReturn<{ decision: "deny"; reason: string } | { input: ToolInput }>)
    | undefined;
  /** Sees each call that ran. The next call waits for it. */
  afterTool?: ((event: HookContext & HookCall & { output: string; isError: boolean }) => unknown) | undefined;
  /** Sends the agent back to work with a reason, up to five times in a turn. `continuations` counts the times so far. */
  turnEnd?:
    | ((
        event: HookContext & { text: string; continuations: number },
      ) => HookReturn<{ decision: "continue"; reason: string }>)
    | undefined;
  /** Runs once the agent has stopped. `cause` is the code of `session.closed`. */
  sessionEnd?: ((event: HookContext & { cause: ErrorCode }) => unknown) | undefined;
}

/** Hooks in Claude Code's format: a file's path, a whole settings object, or only its `hooks` table. */
export type HookSettings = string | Record<string, unknown>;
