import type { Ending } from "../../driver/driver.ts";
import { type ErrorCode, ReinsError } from "../../core/errors.ts";
import { failureCode, providerError, replyTruncated } from "../../driver/kit/failures.ts";
import type { DriverEvent } from "../../driver/host.ts";
import { dateAt, type JsonObject, lookUp, num, obj, str, strings } from "../../support/json.ts";

const CODES: Readonly<Record<string, ErrorCode>> = {
  authentication_failed: "auth",
  oauth_org_not_allowed: "auth",
  verification_required: "auth",
  cloud_credential_error: "auth",
  billing_error: "billing",
  account_on_hold: "billing",
  model_not_found: "model_not_found",
  rate_limit: "rate_limited",
};

/** What earlier frames of the turn told of a failure. */
export interface FailureHints {
  /** From the `error` of a synthetic assistant message. */
  kind?: string | undefined;
  retryAt?: Date | undefined;
}

/** How a `result` frame ends a turn. Its `subtype` says "success" for API errors too, and so is not asked. */
export function verdictOf(result: JsonObject, { kind, retryAt }: FailureHints): Ending {
  const reason = str(result.terminal_reason);
  if (reason?.startsWith("aborted")) return "interrupted";
  if (result.is_error === false && !str(result.subtype)?.startsWith("error")) {
    // Neither says so when one of the user's hooks has blocked the prompt, or stopped the work half way.
    const wasBlocked = result.num_turns === 0 && result.local_command === undefined;
    const isWhole = reason === undefined ? !wasBlocked : reason === "completed" || reason === "stop_hook_prevented";
    return isWhole ? "completed" : stoppedEarly(reason ?? (str(result.result) || "the prompt was blocked"));
  }
  if (kind === "max_output_tokens") return replyTruncated();
  const message =
    str(result.result) ||
    strings(result.errors).join(" ") ||
    `Claude Code ended the turn with ${reason ?? str(result.subtype)}.`;
  // A refusal and a rejected request have no status, yet asking again would not help.
  const refused = kind === "invalid_request" || result.stop_reason === "refusal";
  const status = num(result.api_error_status) ?? (refused ? 400 : undefined);
  if (reason !== "api_error" && kind === undefined && status === undefined)
    return new ReinsError("turn_failed", message);
  return providerError({ message, status, code: lookUp(CODES, kind), retryAt });
}

export function stoppedEarly(reason: string): ReinsError {
  return new ReinsError("turn_failed", `Claude Code stopped before it had finished (${reason}). Check its own hooks.`);
}

export function retryEvent(frame: JsonObject): DriverEvent {
  const status = num(frame.error_status);
  const cause =
    status === undefined ? "The connection to the model failed" : `The model request failed with HTTP ${status}`;
  const message = frame.error === "unknown" ? cause : `${cause} (${str(frame.error)})`;
  return {
    type: "retry",
    attempt: num(frame.attempt) ?? 1,
    maxAttempts: num(frame.max_retries),
    delayMs: num(frame.retry_delay_ms),
    code: failureCode({ message, status, code: lookUp(CODES, frame.error) }),
    message,
  };
}

/** The figures sit on the frame itself, or for each window under `unifiedWindows`. */
export function rateLimitEvent(frame: JsonObject): Extract<DriverEvent, { type: "rate_limit" }> {
  const info = obj(frame.rate_limit_info ?? frame);
  const windows = obj(info.unifiedWindows);
  const window = str(info.rateLimitType ?? info.rate_limit_type) ?? Object.keys(windows)[0];
  const figures = obj(lookUp(windows, window));
  const resetsAt = dateAt(info.resetsAt ?? info.resets_at ?? figures.resetsAt);
  return {
    type: "rate_limit",
    status: info.status === "rejected" ? "rejected" : info.status === "allowed_warning" ? "warning" : "allowed",
    window,
    utilization: num(info.utilization ?? figures.utilization),
    resetsAt: resetsAt?.toISOString(),
  };
}
