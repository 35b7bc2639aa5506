import { ReinsError } from "../../core/errors.ts";
import type { EventOf } from "../../core/events.ts";
import { failureCode, providerError, replyRefused } from "../../driver/kit/failures.ts";
import { dateAt, type JsonObject, num, obj, str } from "../../support/json.ts";

const RATE_LIMITED = /rate.?limit|too many requests|usage limit|usage exceeded|\b429\b/i;
const NO_CREDIT = /insufficient_quota|usage_not_included|CreditsError|^Quota exceeded\. Check your plan/;
const CONNECTION = /connect|socket|network|terminated|timed? ?out|overloaded|stream/i;

/** The error of an assistant message or a `session.error` event. */
export function turnError(error: JsonObject): ReinsError {
  const data = obj(error.data);
  const message = str(data.message) ?? `OpenCode reported ${str(error.name) ?? "an error"}.`;
  if (error.name === "ProviderAuthError") return providerError({ code: "auth", message });
  if (/Model not found/.test(message)) return providerError({ code: "model_not_found", message: firstLine(message) });
  if (error.name === "APIError") {
    if (NO_CREDIT.test(`${message} ${str(data.responseBody)}`)) return providerError({ code: "billing", message });
    const status = num(data.statusCode);
    // A stream that breaks has the status of its good beginning.
    const failure = { message, status: status !== undefined && status >= 400 ? status : undefined };
    const retryAt = failureCode(failure) === "rate_limited" ? retryTime(obj(data.responseHeaders)) : undefined;
    return providerError({ ...failure, retryAt });
  }
  if (error.name === "ContentFilterError") return replyRefused();
  if (error.name !== "UnknownError") return new ReinsError("turn_failed", message);
  if (RATE_LIMITED.test(message)) return providerError({ code: "rate_limited", message });
  return CONNECTION.test(firstLine(message)) ? providerError({ message }) : new ReinsError("turn_failed", message);
}

/** A retry comes without the HTTP status (seen in 1.19.5), so only its wording tells the cause. */
export function retryEvent(status: JsonObject): EventOf<"retry"> {
  const [message = "OpenCode gave no reason.", next] = [str(status.message), num(status.next)];
  return {
    type: "retry",
    attempt: num(status.attempt) ?? 1,
    delayMs: next === undefined ? undefined : Math.max(0, next - Date.now()),
    code: failureCode({ message, status: RATE_LIMITED.test(message) ? 429 : undefined }),
    message,
  };
}

function retryTime(headers: JsonObject): Date | undefined {
  const after = str(headers["retry-after"]) ?? "";
  const time = /^[\d.]+$/.test(after) ? Date.now() + Number(after) * 1000 : Date.parse(after);
  return dateAt(time / 1000);
}

function firstLine(text: string): string {
  return text.split("\n", 1)[0] ?? "";
}
