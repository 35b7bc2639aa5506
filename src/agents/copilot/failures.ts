import type { ErrorCode } from "../../core/errors.ts";
import type { ProviderFailure } from "../../driver/kit/failures.ts";
import { type JsonObject, lookUp, num, parseObject, str } from "../../support/json.ts";

const CODES: Record<string, ErrorCode> = { authentication: "auth", quota: "billing", context_limit: "turn_failed" };

/** Reads a `session.error` or a `model.call_failure`, whose message is the provider's JSON. */
export function failureOf(data: JsonObject): ProviderFailure {
  const text = str(data.message ?? data.errorMessage) ?? "The model request failed.";
  const message = str(parseObject(text)?.message) ?? text;
  // A missing login shows only at the first prompt, and has no type of its own (seen in 1.0.102).
  const code = /No GitHub OAuth token|not authenticated/i.test(message) ? "auth" : lookUp(CODES, data.errorType);
  // OpenAI's words for an account with no credit, whose code is not passed on.
  const isEmpty = /exceeded your current quota/.test(message);
  return { message, status: num(data.statusCode), code: isEmpty ? "billing" : code };
}
