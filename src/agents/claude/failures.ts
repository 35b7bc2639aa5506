import type { ErrorCode, ReinsError } from "../../core/errors.ts";
import type { DriverEvent, Ending } from "../../driver/contract.ts";
import { failureCode, providerError, replyTruncated } from "../../driver/kit/failures.ts";
import { dateAt, type JsonObject, lookUp, num, obj, str, strings } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";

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

const ENDINGS: Readonly<Record<string, ErrorCode>> = {
  prompt_too_long: "context_full",
  blocking_limit: "context_full",
};

/** What the synthetic assistant message before a failure told of it. */
export interface FailureHints {
  /** From its `error`. */
  kind?: string | undefined;
  /** The state of the plan's limit that refused the request. */
  limit?: JsonObject | undefined;
}

/** How a `result` frame ends a turn. Its `subtype` says "success" for API errors too, and so is not asked. */
export function verdictOf(result: JsonObject, { kind, limit = {} }: FailureHints): Ending {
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
  if (reason !== "api_error" && kind === undefined && status === undefined && !lookUp(ENDINGS, reason))
    return turnFailed(message);
  const code = lookUp(CODES, kind) ?? lookUp(ENDINGS, reason);
  if (code !== "rate_limited" || limit.status !== "rejected") return providerError({ message, status, code });
  const retryAt = dateAt(limit.resetsAt ?? limit.overageResetsAt);
  // A seat that is switched off, or out of credit, is a 429 too, but one that no wait cures.
  const isOff = retryAt === undefined && limit.overageDisabledReason !== undefined;
  return providerError({ message, status, code: isOff ? "billing" : code, retryAt });
}

export function stoppedEarly(reason: string): ReinsError {
  return turnFailed(`Claude Code stopped before it had finished (${reason}). Check its own hooks.`);
}

export function retryEvent(frame: JsonObject): DriverEvent {
  const status = num(frame.error_status);
  const cause =
    status === undefined ? "The connection to the model failed" : `The model request failed with HTTP ${status}`;
  const message = frame.error === "unknown" ? cause : `${cause} (${str(frame.error)})`;
  const [attempt = 1, maxAttempts, delayMs] = [frame.attempt, frame.max_retries, frame.retry_delay_ms].map(num);
  const code = failureCode({ message, status, code: lookUp(CODES, frame.error) });
  return { type: "retry", attempt, maxAttempts, delayMs, code, message };
}

/** The figures sit on the frame itself, or for each window under `unifiedWindows`. */
export function rateLimitEvent(frame: JsonObject): Extract<DriverEvent, { type: "rate_limit" }> {
  const info = obj(frame.rate_limit_info ?? frame);
  const windows = obj(info.unifiedWindows);
  const window = str(info.rateLimitType ?? info.rate_limit_type) ?? Object.keys(windows)[0];
  const figures = obj(lookUp(windows, window));
  const resetsAt = dateAt(info.resetsAt ?? info.resets_at ?? figures.resetsAt);
  // The window stays "rejected" while extra usage pays for the requests.
  const goesOn = info.isUsingOverage === true || /^allowed/.test(str(info.overageStatus) ?? "");
  const isWarning = info.status === "allowed_warning" || (info.status === "rejected" && goesOn);
  return {
    type: "rate_limit",
    status: isWarning ? "warning" : info.status === "rejected" ? "rejected" : "allowed",
    window,
    utilization: num(info.utilization ?? figures.utilization),
    resetsAt: resetsAt?.toISOString(),
  };
}
