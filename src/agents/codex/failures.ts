import type { ErrorCode, ReinsError } from "../../core/errors.ts";
import type { EventOf } from "../../driver/contract.ts";
import {
  failureCode,
  type ProviderFailure,
  providerError,
  replyRefused,
  replyTruncated,
} from "../../driver/kit/failures.ts";
import { type JsonObject, lookUp, num, obj, parseObject, str } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import { retryTime } from "./account/limits.ts";

const CODES: Readonly<Record<string, ErrorCode>> = {
  unauthorized: "auth",
  contextWindowExceeded: "context_full",
  modelNotFound: "model_not_found",
  rateLimitExceeded: "rate_limited",
  usageLimitExceeded: "rate_limited",
  apiKeySpendLimitExceeded: "billing",
  projectSpendLimitExceeded: "billing",
  organizationSpendLimitExceeded: "billing",
};
/** The failures that have no kind of their own (seen in 0.177.3). */
const WORDINGS: readonly [RegExp, ErrorCode][] = [
  [/Missing environment variable/, "auth"],
  [/model is not supported when using Codex/, "model_not_found"],
];
const NOT_THE_PROVIDER = /^(sessionBudgetExceeded|tooManyDenials|sandboxError|threadRollbackFailed)$/;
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
  const code = isEmpty ? "billing" : (WORDINGS.find(([words]) => words.test(message))?.[1] ?? lookUp(CODES, kind));
  // For a 400, the message is the whole body.
  const body = obj(parseObject(message));
  return { message: details ?? str(body.detail) ?? str(obj(body.error).message) ?? message, status, code };
}

/** `windowsOpenAt` comes from the plan's headers, and `zone` is the `TZ` that Codex runs with. */
export function turnError(error: JsonObject, windowsOpenAt?: Date, zone?: string): ReinsError {
  const failure = toFailure(error);
  if (/reason: max_output_tokens/.test(failure.message)) return replyTruncated();
  if (/reason: content_filter/.test(failure.message)) return replyRefused();
  if (NOT_THE_PROVIDER.test(str(error.codexErrorInfo) ?? "")) return turnFailed(failure.message);
  const isPlanLimit = error.codexErrorInfo === "usageLimitExceeded" && failureCode(failure) === "rate_limited";
  return providerError({
    ...failure,
    retryAt: isPlanLimit ? retryTime(failure.message, windowsOpenAt, zone) : undefined,
  });
}

/** The attempt is only in the text, as in "Reconnecting... 2/5". */
export function retryEvent(error: JsonObject, count: number): EventOf<"retry"> {
  const failure = toFailure(error);
  const [, attempt, most] = /(\d+)\/(\d+)/.exec(str(error.message) ?? "") ?? [];
  const maxAttempts = most === undefined ? undefined : Number(most);
  const { message } = failure;
  return { type: "retry", attempt: Number(attempt ?? count), maxAttempts, code: failureCode(failure), message };
}
