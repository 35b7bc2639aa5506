import type { ReinsError } from "../../core/errors.ts";
import type { EventOf } from "../../driver/contract.ts";
import { failureCode, providerError, replyRefused } from "../../driver/kit/failures.ts";
import { retryAfter } from "../../driver/kit/waits.ts";
import { type JsonObject, num, obj, str } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import type { GateLost } from "./gate/plugin-protocol.ts";

const GATE_LOST: GateLost = "The connection to the permission gate was lost, so this is denied.";
const RATE_LIMITED = /rate.?limit|too many requests|usage limit|usage exceeded|\b429\b/i;
const NO_CREDIT = /insufficient_quota|usage_not_included|CreditsError|^Quota exceeded\. Check your plan/;
const CONNECTION = /connect|socket|network|terminated|timed? ?out|overloaded|stream/i;

/** The error of an assistant message or a `session.error` event. */
export function turnError(error: JsonObject): ReinsError {
  const data = obj(error.data);
  const message = str(data.message) ?? `OpenCode reported ${str(error.name) ?? "an error"}.`;
  if (error.name === "ProviderAuthError") return providerError({ code: "auth", message });
  if (error.name === "ContextOverflowError") return providerError({ code: "context_full", message });
  if (/Model not found/.test(message)) return providerError({ code: "model_not_found", message: firstLine(message) });
  if (error.name === "APIError") {
    if (NO_CREDIT.test(`${message} ${str(data.responseBody)}`)) return providerError({ code: "billing", message });
    const status = num(data.statusCode);
    // A stream that breaks has the status of its good beginning.
    const failure = { message, status: status !== undefined && status >= 400 ? status : undefined };
    const retryAt =
      failureCode(failure) === "rate_limited" ? retryAfter(str(obj(data.responseHeaders)["retry-after"])) : undefined;
    return providerError({ ...failure, retryAt });
  }
  if (error.name === "ContentFilterError") return replyRefused();
  if (error.name !== "UnknownError") return turnFailed(message);
  if (RATE_LIMITED.test(message)) return providerError({ code: "rate_limited", message });
  return CONNECTION.test(firstLine(message)) ? providerError({ message }) : turnFailed(message);
}

/** Whether an event carries the plugin's error for a request that the host did not answer. */
export function saysGateLost(type: string, { part, error }: JsonObject): boolean {
  if (type === "message.part.updated") return obj(obj(part).state).error === GATE_LOST;
  if (type !== "session.error" || obj(error).name !== "UnknownError") return false;
  return firstLine(str(obj(obj(error).data).message) ?? "").endsWith(GATE_LOST);
}

/** A retry comes without the HTTP status (seen in 1.19.5), so only its wording tells the cause. */
export function retryEvent(status: JsonObject): EventOf<"retry"> {
  const [message = "OpenCode gave no reason.", next] = [str(status.message), num(status.next)];
  const delayMs = next === undefined ? undefined : Math.max(0, next - Date.now());
  const code = failureCode({ message, status: RATE_LIMITED.test(message) ? 429 : undefined });
  return { type: "retry", attempt: num(status.attempt) ?? 1, delayMs, code, message };
}

function firstLine(text: string): string {
  return text.split("\n", 1)[0] ?? "";
}
