import type { ErrorCode } from "./errors.ts";
import type { DecidedBy, ToolInput } from "./permissions.ts";
import type { Question } from "./options/questions.ts";
import type { ModelUsage, TurnResult } from "./result.ts";

/** Everything that happens in a session. Narrow it by `type`. */
export type AgentEvent = {
  /** The agent's frame that the event came from, if any. */
  raw?: unknown;
  /** On a subagent's events: the `callId` of the call that started it. */
  parentCallId?: string | undefined;
} & (
  | {
      type: "session_started";
      sessionId: string;
      agent: string;
      agentVersion?: string | undefined;
      model?: string | undefined;
      mcpServers: { name: string; status: "connected" | "pending" | "failed" | "needs_auth" | "disabled" }[];
      /** Where the agent's credentials come from: a name, never a value. */
      credentialSource?: string | undefined;
    }
  /** A preview of a block that is still being written. */
  | { type: "text_delta"; text: string; messageId: string }
  | { type: "thinking_delta"; text: string; messageId: string }
  /** A whole block. It repeats its deltas. */
  | { type: "text"; text: string; messageId: string }
  | { type: "thinking"; text: string; messageId: string }
  /** The message was cut off and will be written again: drop what it has shown. */
  | { type: "discarded"; messageId: string }
  | {
      type: "tool_call";
      callId: string;
      tool: string;
      nativeTool: string;
      input: ToolInput;
      /** Set for one of the session's `tools`. */
      inProcess?: true | undefined;
    }
  /** Exactly one for each `tool_call`. */
  | { type: "tool_result"; callId: string; tool: string; nativeTool: string; output: string; isError: boolean }
  /** An edit tool succeeded. `path` is absolute, and `diff` is a unified diff. */
  | {
      type: "file_changed";
      callId: string;
      path: string;
      change: "created" | "edited" | "deleted";
      diff?: string | undefined;
    }
  | {
      type: "permission";
      callId: string;
      tool: string;
      decision: "allow" | "deny";
      by: DecidedBy;
      reason?: string | undefined;
      /** When nobody was there to approve the call: the `allow` rules that would let it run. */
      suggestions?: string[] | undefined;
    }
  /** Spent since the last `usage` event. A turn's events add up to its result's usage. */
  | { type: "usage"; model: string; usage: ModelUsage }
  /** The session's total has reached one of `budget.thresholds`. */
  | { type: "budget"; metric: "costUsd" | "turns" | "tokens"; threshold: number; value: number }
  /** A model request failed, and the agent will repeat it; or, with the code `invalid_output`, reins asks for a repair. */
  | {
      type: "retry";
      attempt: number;
      maxAttempts?: number | undefined;
      delayMs?: number | undefined;
      code: ErrorCode;
      message: string;
    }
  /** The state of a subscription's limit. Only `rejected` stops work. */
  | {
      type: "rate_limit";
      status: "allowed" | "warning" | "rejected";
      window?: string | undefined;
      /** The share used, from 0 to 1. */
      utilization?: number | undefined;
      /** An ISO 8601 time. */
      resetsAt?: string | undefined;
    }
  /** The agent replaced its history with a summary. */
  | { type: "compaction"; tokensBefore?: number | undefined; tokensAfter?: number | undefined }
  /** A hook has run. `source` tells the agent's own hooks from those given to reins. */
  | {
      type: "hook";
      source: "agent" | "reins";
      event: string;
      outcome: "success" | "blocked" | "error";
      output?: string | undefined;
    }
  /** The agent asked its user. Without `answers`, it was declined. */
  | { type: "question"; questions: Question[]; answers?: string[][] | undefined }
  | { type: "warning"; message: string }
  /** A frame or block with no common meaning. `unrecognized` names its kind when reins has never seen it. */
  | { type: "native"; unrecognized?: string | undefined }
  /** A line that is not a frame. */
  | { type: "unparsed"; text: string }
  /** The last event of every turn. */
  | { type: "result"; result: TurnResult }
);

export type EventOf<Type extends AgentEvent["type"]> = Extract<AgentEvent, { type: Type }>;

export type ServerState = EventOf<"session_started">["mcpServers"][number];
