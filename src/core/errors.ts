import type { Failure, TurnResult } from "./result.ts";

/** Why something failed. Branch on this, not on the message. */
export type ErrorCode =
  | "invalid_options"
  | "invalid_file"
  | "unsupported"
  | "binary_not_found"
  | "start_failed"
  | "session_not_found"
  | "session_closed"
  | "turn_in_progress"
  | "turn_ended"
  | "auth"
  | "billing"
  | "model_not_found"
  | "rate_limited"
  | "provider_error"
  | "timeout"
  | "aborted"
  | "budget_exceeded"
  | "invalid_output"
  | "agent_crashed"
  | "turn_failed"
  | "replay_diverged";

/** The facts that a {@link ReinsError} carries beside its code and message. */
export interface ErrorDetails {
  retryable?: boolean | undefined;
  retryAt?: Date | undefined;
  result?: TurnResult | undefined;
  stderr?: string | undefined;
  cause?: unknown;
}

/** The one error class that reins throws. */
export class ReinsError extends Error {
  override readonly name = "ReinsError";
  readonly code: ErrorCode;
  /** Whether the same request may succeed later with nothing changed. */
  readonly retryable: boolean;
  /** When to try again, if the provider said. */
  readonly retryAt: Date | undefined;
  /** What the turn had done when it failed. */
  readonly result: TurnResult | undefined;
  /** The end of the agent's standard error. */
  readonly stderr: string | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.retryable = details.retryable ?? code === "rate_limited";
    this.retryAt = details.retryAt;
    this.result = details.result;
    this.stderr = details.stderr;
  }
}

/** The message of anything that can be thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** Passes a ReinsError through, and gives anything else the code and a lead-in. */
export function asReinsError(thrown: unknown, code: ErrorCode, lead: string): ReinsError {
  if (thrown instanceof ReinsError) return thrown;
  return new ReinsError(code, `${lead}: ${messageOf(thrown)}`, { cause: thrown });
}

/** One error for all the problems that were found together. */
export function problemsError(code: ErrorCode, problems: readonly string[]): ReinsError {
  const list = problems.map((problem) => `\n  - ${problem}`).join("");
  return new ReinsError(code, problems.length === 1 ? `${problems[0]}` : `${problems.length} problems:${list}`);
}

/** The problems that {@link problemsError} joined. */
export function problemsOf({ message }: ReinsError): string[] {
  return message.replace(/^\d+ problems:\n {2}- /, "").split("\n  - ");
}

/** An error as plain data. */
export function toFailure({ code, message, retryable, retryAt }: ReinsError): Failure {
  return { code, message, retryable, ...(retryAt && { retryAt: retryAt.toISOString() }) };
}
