import type { TurnResult } from "./result.ts";

/**
 * Why something failed. Branch on the code, not on the message. Later releases add codes, so write a `default` branch.
 */
export type ErrorCode =
  /** An option or argument is unknown, has a wrong value, or conflicts with another. */
  | "invalid_options"
  /** A file is missing, unreadable or malformed. */
  | "invalid_file"
  /** The agent or the machine lacks a requested feature, or cannot enforce a requested restriction. */
  | "unsupported"
  /** The agent's CLI, or another required program, was not found. */
  | "binary_not_found"
  /** reins could not write its own state, such as a batch's journal on a full disk. */
  | "write_failed"
  /** The agent did not start a session, or the Temporal server could not be reached. */
  | "start_failed"
  /** The session to resume or read does not exist. */
  | "session_not_found"
  /** The session to resume is open in another process. */
  | "session_in_use"
  /** The session has ended. */
  | "session_closed"
  /** The call is not possible while a turn is running. */
  | "turn_in_progress"
  /** `steer` was called after the turn had ended. */
  | "turn_ended"
  /** The agent is not logged in, or the provider rejected its API key. */
  | "auth"
  /** The account has no credit or quota left. */
  | "billing"
  /** The provider does not offer the model to this account. */
  | "model_not_found"
  /**
   * The account hit a rate limit or a subscription's usage limit, or the agent announced a wait of more than 60
   * seconds.
   */
  | "rate_limited"
  /** The conversation no longer fits the model's context window. */
  | "context_full"
  /** The model's provider failed or refused the request for another reason. */
  | "provider_error"
  /** A timeout passed. */
  | "timeout"
  /** An `AbortSignal` fired. */
  | "aborted"
  /** The session or batch passed its cap on cost or tokens. */
  | "budget_exceeded"
  /** The turn gave no answer that fits the `output` schema. */
  | "invalid_output"
  /** The agent's process ended unexpectedly. */
  | "agent_crashed"
  /** The agent gave up, a hook refused the prompt, or the turn failed for a reason that has no other code. */
  | "turn_failed"
  /** reins could not record the working directory, or could not use the snapshot store. */
  | "snapshot_failed"
  /** The snapshot store has no such turn. */
  | "turn_not_found"
  /** Undo changed nothing, because it could overwrite changes that are not the agent's. */
  | "undo_conflict"
  /** The session did something other than what its cassette recorded. */
  | "replay_diverged";

/** One problem in an error's list. */
export interface Problem {
  /** What is wrong. */
  message: string;
  /** The option that the problem is about, such as `permissions.mode`. */
  option?: string | undefined;
  /**
   * The message in pieces, if it names options. A front end can show its own name for each option, as the CLI shows
   * flags.
   */
  parts?:
    | readonly (
        | string
        | {
            /** The path of the option that this piece names. */
            option: string;
            /** The piece as it appears in `message`. */
            text: string;
          }
      )[]
    | undefined;
}

/** The facts that a {@link ReinsError} carries beside its code and message. */
interface ErrorDetails {
  problems?: readonly Problem[] | undefined;
  retryable?: boolean | undefined;
  retryAt?: Date | undefined;
  result?: TurnResult | undefined;
  stderr?: string | undefined;
  cause?: unknown;
}

const MARK = Symbol.for("reins.error");

/** The only error class that reins throws. `instanceof` also recognizes an error from another copy of the package. */
export class ReinsError extends Error {
  /** The name of the class. */
  override readonly name = "ReinsError";
  /** Why the call failed. */
  readonly code: ErrorCode;
  /** Whether the same request may succeed later without changes. */
  readonly retryable: boolean;
  /** When to retry, if the provider gave a time. */
  readonly retryAt: Date | undefined;
  /** The partial result of the turn that failed. */
  readonly result: TurnResult | undefined;
  /** The end of the agent's standard error. */
  readonly stderr: string | undefined;
  /** Each problem that `message` lists. */
  readonly problems: readonly Problem[];
  /** The message in pieces, as in {@link Problem}. */
  readonly parts: Problem["parts"];

  /** Also true for an error from another copy of the package. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: a caller's subclass keeps the usual check
    return this === ReinsError ? MARK in Object(value) : super[Symbol.hasInstance](value);
  }

  /** Makes an error. `details` takes `problems`, `retryable`, `retryAt`, `result`, `stderr` and `cause`. */
  constructor(code: ErrorCode, message: string | Problem, details: ErrorDetails = {}) {
    const problem = typeof message === "string" ? { message } : message;
    super(problem.message, details.cause === undefined ? undefined : { cause: details.cause });
    Object.defineProperty(this, MARK, {});
    this.problems = details.problems ?? [problem];
    this.parts = problem.parts;
    this.code = code;
    this.retryable = details.retryable ?? code === "rate_limited";
    this.retryAt = details.retryAt;
    this.result = details.result;
    this.stderr = details.stderr;
  }

  /** Makes `JSON.stringify` write the fields and `message`. It leaves out `cause`. */
  toJSON(): Record<string, unknown> {
    return { ...(this as object), message: this.message };
  }
}
