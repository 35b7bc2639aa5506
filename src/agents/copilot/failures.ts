import type { ErrorCode } from "../../core/types.ts";
import { type ProviderFailure, providerError } from "../../driver/kit/failures.ts";
import { messageOf } from "../../support/errors.ts";
import { type JsonObject, lookUp, num, parseObject, str } from "../../support/json.ts";

const CODES: Record<string, ErrorCode> = { authentication: "auth", quota: "billing", context_limit: "context_full" };

/** The failures that have no type of their own (seen in 1.0.102). */
const WORDINGS: readonly [RegExp, ErrorCode][] = [
  // A missing login shows only at the first prompt.
  [/No GitHub OAuth token|not authenticated/i, "auth"],
  // OpenAI's words for an account with no credit, whose code is not passed on.
  [/exceeded your current quota/, "billing"],
  [/rejected the prompt as too long/, "context_full"],
  [/requested model is not supported/, "model_not_found"],
];

/** Reads a `session.error` or a `model.call_failure`, whose message is the provider's JSON. */
export function failureOf(data: JsonObject): ProviderFailure {
  const text = str(data.message ?? data.errorMessage) ?? "The model request failed.";
  const message = str(parseObject(text)?.message) ?? text;
  const code = WORDINGS.find(([words]) => words.test(message))?.[1] ?? lookUp(CODES, data.errorType);
  return { message, status: num(data.statusCode), code };
}

/** Throws a refused request again, as `model_not_found` if it was for a model that the account lacks. */
export function rethrow(error: unknown): never {
  const [message] = /Model ".*" is not available.*/.exec(messageOf(error)) ?? [];
  throw message === undefined ? error : providerError({ code: "model_not_found", message });
}
