import type { ErrorCode } from "./errors.ts";
import type { DecidedBy, ToolInput } from "./permissions.ts";

/** Tokens and cost. What the agent did not report is absent, never 0. */
export interface ModelUsage {
  /** All input, cached and newly cached tokens included. */
  inputTokens?: number | undefined;
  cachedInputTokens?: number | undefined;
  cacheWriteTokens?: number | undefined;
  /** All output, reasoning included. */
  outputTokens?: number | undefined;
  reasoningTokens?: number | undefined;
  /** At list prices: not the bill. */
  costUsd?: number | undefined;
  costSource?: "reported" | "estimated" | undefined;
}

/** Tokens and cost in total and for each model, subagents included. */
export interface Usage extends ModelUsage {
  byModel: Record<string, ModelUsage>;
}

/** A tool call that was not allowed to run. */
export interface Denial {
  callId: string;
  tool: string;
  nativeTool: string;
  input: ToolInput;
  by: DecidedBy;
  reason: string;
  /** When nobody was there to approve the call: the `allow` rules that would let it run. */
  suggestions?: string[] | undefined;
}

/** A failure as plain data. */
export interface Failure {
  code: ErrorCode;
  message: string;
  retryable: boolean;
  /** An ISO 8601 time. */
  retryAt?: string | undefined;
}

/** How a turn ended, as plain data that survives `JSON.stringify`. */
export interface TurnResult {
  status: "completed" | "interrupted" | "failed";
  /** Present when `status` is `failed`. */
  error?: Failure | undefined;
  agent: string;
  agentVersion?: string | undefined;
  model?: string | undefined;
  sessionId: string;
  durationMs: number;
  /** The main agent's final message. Never error text. */
  text: string;
  /** Every message of the main agent, in order. The last one is `text`. */
  messages: string[];
  /** The value that fits the `output` schema. Present exactly when there is one and the turn is `completed`. */
  output?: unknown;
  /** Absolute paths changed by edit tools. Changes made through the shell are not seen. */
  changedFiles: string[];
  denials: Denial[];
  /** The messages of this turn's `warning` events. */
  warnings: string[];
  /** For this turn alone. */
  usage: Usage;
}

/** How a turn with an `output` schema ended. A `completed` one has its value. */
export type CheckedResult<Output> = TurnResult &
  ({ status: "completed"; output: Output } | { status: "interrupted"; output?: undefined });

/** How full the model's context window is. */
export interface ContextUsage {
  usedTokens?: number | undefined;
  maxTokens?: number | undefined;
}
