import type { ErrorCode, PermissionMode, ToolInput } from "../core/types.ts";
import type { ToolCall } from "../driver/contract.ts";

/** A moment at which hooks run, with what is known of it. */
export type Occasion =
  | { point: "sessionStart"; resumed: boolean }
  | { point: "prompt"; prompt: string }
  | { point: "beforeTool"; call: ToolCall }
  /** `detail` is the agent's own structured result, if it gives one. */
  | { point: "afterTool"; call: ToolCall; output: string; isError: boolean; detail: unknown }
  | { point: "turnEnd"; text: string; continuations: number }
  | { point: "sessionEnd"; cause: ErrorCode };

export type Point = Occasion["point"];

export interface SessionFacts {
  sessionId: string;
  agent: string;
  cwd: string;
  mode: PermissionMode;
  transcriptPath: string | undefined;
}

/** What a hook asks for. */
export interface Effect {
  /** Refuses the prompt or call. After a tool or at the end of a turn, it sends the agent back to work. */
  block?: string | undefined;
  /** Ends the turn. */
  stop?: string | undefined;
  /** A person must approve the call, though the policy allows it. */
  ask?: boolean | undefined;
  /** It approved the call, which only the policy and `onPermission` can do. */
  approves?: boolean | undefined;
  /** Keys of the call's input to change. */
  changes?: ToolInput | undefined;
  /** Text for the model. */
  context?: string | undefined;
  /** Text for the user. */
  message?: string | undefined;
}

/** One hook of any kind: a function, a command or a webhook. */
export interface Hook {
  point: Point;
  /** What the caller calls the point. */
  event: string;
  /** Names the hook in messages. Never a command or a URL, which can hold secrets. */
  label: string;
  timeoutMs?: number | undefined;
  /** Nothing waits for it, and its answer is not used. */
  background?: boolean | undefined;
  /** The runs that an occasion calls for: none if the hook does not match, and one for each file of a patch. A run that fails rejects. */
  runs(occasion: Occasion, facts: SessionFacts): Promise<((signal: AbortSignal) => Promise<Effect>)[]>;
}
