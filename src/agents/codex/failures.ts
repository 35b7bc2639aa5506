import { type ErrorCode, ReinsError } from "../../core/errors.ts";
import type { EventOf } from "../../core/events.ts";
import { failureCode, type ProviderFailure, providerError, replyRefused, replyTruncated } from "../../driver/kit/failures.ts";
import { dateAt, type JsonObject, lookUp, num, obj, objects, str } from "../../support/json.ts";

const CODES: Readonly<Record<string, ErrorCode>> = {
  unauthorized: "auth",
  modelNotFound: "model_not_found",
  rateLimitExceeded: "rate_limited",
  usageLimitExceeded: "rate_limited",
  apiKeySpendLimitExceeded: "billing",
  projectSpendLimitExceeded: "billing",
  organizationSpendLimitExceeded: "billing",
};
const NOT_THE_PROVIDER =
  /^(contextWindowExceeded|sessionBudgetExceeded|tooManyDenials|sandboxError|threadRollbackFailed)$/;
const PASSING = /^(internalServerError|serverOverloaded|flexUnavailable|policyCapacityUnavailable)$/;
const CONNECTION = /stream disconnected|error sending request|connection|timed out/i;

function toFailure(error: JsonObject): ProviderFailure {
  const kind = error.codexErrorInfo;
  const [message = "Codex gave no reason.", details] = [str(error.message), str(error.additionalDetails)];
  // A kind without a status is a refusal, unless it is known to pass.
  const lasting = typeof kind === "string" && !PASSING.test(kind) && !CONNECTION.test(message);
  const status = num(obj(Object.values(obj(kind))[0]).httpStatusCode) ?? (lasting ? 400 : undefined);
  // It has one kind for a plan's limit, which passes, and for an account with no credit.
  const isEmpty = /quota exceeded/i.test(message) || failureCode({ message }) === "billing";
  const code = isEmpty ? "billing" : /Missing environment variable/.test(message) ? "auth" : lookUp(CODES, kind);
  return { message: details ?? message, status, code };
}

export function turnError(error: JsonObject, retryAt: Date | undefined): ReinsError {
  const failure = toFailure(error);
  if (/reason: max_output_tokens/.test(failure.message)) return replyTruncated();
  if (/reason: content_filter/.test(failure.message)) return replyRefused();
  if (NOT_THE_PROVIDER.test(str(error.codexErrorInfo) ?? "")) return new ReinsError("turn_failed", failure.message);
  return providerError({ ...failure, retryAt: failureCode(failure) === "rate_limited" ? retryAt : undefined });
}

/** The attempt is only in the text, as in "Reconnecting... 2/5". */
export function retryEvent(error: JsonObject, count: number): EventOf<"retry"> {
  const failure = toFailure(error);
  const [, attempt, most] = /(\d+)\/(\d+)/.exec(str(error.message) ?? "") ?? [];
  const maxAttempts = most === undefined ? undefined : Number(most);
  return {
    type: "retry",
    attempt: Number(attempt ?? count),
    maxAttempts,
    code: failureCode(failure),
    message: failure.message,
  };
}

/** The fullest of a plan's windows. Other providers send the frame with none. */
export function rateLimitEvent(limits: JsonObject): EventOf<"rate_limit"> | undefined {
  const used = (window: JsonObject): number => num(window.usedPercent) ?? 0;
  const [fullest] = objects([limits.primary, limits.secondary]).sort((a, b) => used(b) - used(a));
  if (fullest === undefined) return undefined;
  const [minutes, resetsAt] = [num(fullest.windowDurationMins), num(fullest.resetsAt)];
  return {
    type: "rate_limit",
    status: used(fullest) >= 100 || limits.rateLimitReachedType ? "rejected" : "allowed",
    window: minutes === undefined ? undefined : `${minutes} minutes`,
    utilization: used(fullest) / 100,
    resetsAt: dateAt(resetsAt)?.toISOString(),
  };
}
