import type { ErrorCode, Problem } from "./errors.ts";
import type { DecidedBy, ToolInput } from "./options/permissions.ts";

/** Token counts and cost. A number that the agent did not report is absent, never 0. */
export interface ModelUsage {
  /** All input tokens, including cache reads and cache writes. */
  inputTokens?: number | undefined;
  /** The input tokens that were read from the prompt cache. */
  cachedInputTokens?: number | undefined;
  /** The input tokens that were written to the prompt cache. */
  cacheWriteTokens?: number | undefined;
  /** All output tokens, including reasoning. */
  outputTokens?: number | undefined;
  /** The output tokens that were used for reasoning. */
  reasoningTokens?: number | undefined;
  /** The cost in US dollars at list prices. A subscription is billed differently. */
  costUsd?: number | undefined;
  /** `reported` if the agent gave the cost, and `estimated` if reins calculated it from the tokens. */
  costSource?: "reported" | "estimated" | undefined;
}

/** Total token counts and cost, including subagents. */
export interface Usage extends ModelUsage {
  /** The usage of each model, by its name. */
  byModel: Record<string, ModelUsage>;
}

/** A tool call that was denied. */
export interface Denial {
  /** The id of the tool call, as in its `tool_call` event. */
  callId: string;
  /** The tool's common name, as in the `tool_call` event. */
  tool: string;
  /** The agent's own name for the tool. */
  nativeTool: string;
  /** The arguments of the tool call. */
  input: ToolInput;
  /** Who or what denied the call. */
  by: DecidedBy;
  /** Why the call was denied. */
  reason: string;
  /** If nobody was there to approve the call: the `allow` rules that would let it run. */
  suggestions?: string[] | undefined;
}

/** A {@link ReinsError} as plain data. */
export interface Failure extends Pick<Problem, "message" | "parts"> {
  /** Why the turn or the check failed. */
  code: ErrorCode;
  /** Whether the same request may succeed later without changes. */
  retryable: boolean;
  /** When to retry, as an ISO 8601 time, if the provider gave one. */
  retryAt?: string | undefined;
}

/** The result of a turn. It is plain data that survives `JSON.stringify`. */
export interface TurnResult {
  /**
   * How the turn ended. `completed` means that the agent's protocol reported success. An exit code of 0 is not enough.
   */
  status: "completed" | "interrupted" | "failed";
  /** Why the turn failed. Present when `status` is `failed`. */
  error?: Failure | undefined;
  /** The agent that finished the turn. */
  agent: string;
  /** The version of the agent's CLI. */
  agentVersion?: string | undefined;
  /** The model in use. */
  model?: string | undefined;
  /** The session's id, which the `resume` option takes. */
  sessionId: string;
  /** The turn's `id`. Absent only from results that you make, or that an earlier release stored. */
  turnId?: string | undefined;
  /** How long the turn took. */
  durationMs: number;
  /**
   * The main agent's final message, and never an error message. If a completed turn ends with a tool call, the text is
   * empty and there is a warning.
   */
  text: string;
  /** Every message of the main agent, in order. */
  messages: string[];
  /** The validated answer. Present exactly when the turn has an `output` schema and is `completed`. */
  output?: unknown;
  /**
   * The absolute paths of the files that edit tools changed. With `snapshots`, also the files that changed in any other
   * way.
   */
  changedFiles: string[];
  /** The tool calls that were denied. */
  denials: Denial[];
  /** The messages of this turn's `warning` events. */
  warnings: string[];
  /** The tokens and cost of this turn, including its subagents. */
  usage: Usage;
}

/** The result of a turn that has an `output` schema. */
export type CheckedResult<Output> = TurnResult &
  (
    | {
        /** The turn completed. */
        status: "completed";
        /** The validated answer. */
        output: Output;
      }
    | {
        /** The turn was interrupted. */
        status: "interrupted";
        /** An interrupted turn has no answer. */
        output?: undefined;
      }
  );

/** How full the model's context window is. */
export interface ContextUsage {
  /** The tokens in the context now. */
  usedTokens?: number | undefined;
  /** The size of the context window. */
  maxTokens?: number | undefined;
}
