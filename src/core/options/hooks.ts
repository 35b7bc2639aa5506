import type { ErrorCode } from "../errors.ts";
import type { PermissionRequest, ToolInput } from "./permissions.ts";

/** The fields that every hook receives. */
export interface HookContext {
  /** The session's id, which the `resume` option takes. */
  sessionId: string;
  /** The agent's name. */
  agent: string;
  /** The session's working directory. */
  cwd: string;
  /** Fires when the hook times out or the turn stops. */
  signal: AbortSignal;
}

/** The fields that `beforeTool` and `afterTool` receive about the tool call. */
export interface HookCall
  extends Pick<PermissionRequest, "callId" | "tool" | "nativeTool" | "input" | "parentCallId"> {}

/** A hook may return nothing, and may be async. */
// biome-ignore lint/suspicious/noConfusingVoidType: a function without a return statement must fit
type HookReturn<Answer> = Answer | void | Promise<Answer | void>;

/**
 * Functions that run at fixed points, on every agent. A hook may be async, and may return nothing. A hook that throws
 * or times out causes a `warning`. For `prompt` and `beforeTool`, such a failure is also a denial.
 */
export interface Hooks {
  /** Runs before `startSession` resolves. A returned `context` is added to the first prompt. */
  sessionStart?: ((event: HookContext & { resumed: boolean }) => HookReturn<{ context: string }>) | undefined;
  /** Runs before each prompt is sent. It can add `context` to the prompt, or deny the prompt, which fails the turn. */
  prompt?:
    | ((
        event: HookContext & { prompt: string },
      ) => HookReturn<{ decision: "deny"; reason: string } | { context: string }>)
    | undefined;
  /** Runs before each tool call. It can deny the call or change keys of the input, but cannot approve the call. */
  beforeTool?:
    | ((event: HookContext & HookCall) => HookReturn<{ decision: "deny"; reason: string } | { input: ToolInput }>)
    | undefined;
  /** Runs after each tool call that ran. The next call waits for this hook. */
  afterTool?: ((event: HookContext & HookCall & { output: string; isError: boolean }) => unknown) | undefined;
  /**
   * Runs when the agent has finished. It can send the agent back to work with a reason, up to five times in a turn.
   * `continuations` counts the times so far.
   */
  turnEnd?:
    | ((
        event: HookContext & { text: string; continuations: number },
      ) => HookReturn<{ decision: "continue"; reason: string }>)
    | undefined;
  /** Runs after the agent has stopped. `cause` is the code of `session.closed`. */
  sessionEnd?: ((event: HookContext & { cause: ErrorCode }) => unknown) | undefined;
}

/** Hooks in Claude Code's format: a file's path, a whole settings object, or only its `hooks` table. */
export type HookSettings = string | Record<string, unknown>;
