import { ReinsError } from "../../core/errors.ts";
import type { Finish } from "../../driver/contract.ts";
import { providerError, replyRefused } from "../../driver/kit/failures.ts";
import { lookUp, num, obj, str } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import type { RequestError } from "../../wire/pending.ts";

export const AUTH_REQUIRED = -32000;

/** The protocol has no field for a model request's status, so its usual wording stands in. */
const STATUS_WORDS: readonly (readonly [RegExp, number])[] = [
  [/unauthori[sz]ed|unauthenticated|forbidden/i, 401],
  [/model.*(not found|does not exist)|: not found/i, 404],
  [/rate.?limit|too many requests/i, 429],
  [/overloaded|internal server error|service unavailable|bad gateway|fetch failed|ECONNREFUSED/i, 500],
];

const EARLY_STOPS: Readonly<Record<string, string>> = {
  max_tokens: "it reached its limit of tokens. Shorten the prompt, or start a new session",
  max_turn_requests: "it reached its limit of model requests, or was going in circles. Send another prompt to go on",
};

/** An error reply's message, with the details that some agents keep apart from it. */
export function wordsOf({ message, data }: RequestError): string {
  const details = str(data) ?? str(obj(data).details);
  return details === undefined ? message : `${message}: ${details}`;
}

/** The typed error for an error reply to a prompt. */
export function promptFailure(error: RequestError): ReinsError {
  const message = wordsOf(error);
  if (error.code === AUTH_REQUIRED) return providerError({ code: "auth", message });
  const code = num(error.code) ?? 0;
  const status = code >= 400 && code < 600 ? code : STATUS_WORDS.find(([words]) => words.test(message))?.[1];
  if (status !== undefined) return providerError({ status, message });
  const typed = providerError({ message });
  return typed.code === "provider_error" ? new ReinsError("turn_failed", message, { cause: error }) : typed;
}

/** How a turn ended, by the reply's `stopReason`. Throws unless the agent finished or was stopped. */
export function endingOf(stopReason: unknown): Finish {
  if (stopReason === "end_turn") return "completed";
  if (stopReason === "cancelled") return "interrupted";
  if (stopReason === "refusal") throw replyRefused();
  const why = lookUp(EARLY_STOPS, stopReason) ?? `it gave the unknown reason ${JSON.stringify(stopReason)}`;
  throw turnFailed(`The agent stopped before it had finished: ${why}.`);
}
