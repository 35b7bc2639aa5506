import type { ReinsError } from "../../core/types.ts";
import type { DriverOptions } from "../../driver/contract.ts";
import { type ProviderFailure, providerError, sessionNotFound } from "../../driver/kit/failures.ts";
import { dateAt } from "../../support/json.ts";

// The status is only in the text: "404: …", "404 {…}" or "… API error (404): …", by the provider's API.
const STATUS = /^([45]\d\d)\b|\(([45]\d\d)\)|"code":\s*([45]\d\d)\b/;
export const NO_LOGIN =
  /No API key|Authentication failed|No model selected|token is expired|OAuth refresh failed(?!.*fetch failed)/i;
// With a subscription's login, and for a refusal, there is no status at all (seen in 1.10.0).
const PLAN_LIMIT = /hit your .*usage limit(?:.*Try again in ~?(\d+) min)?/i;
const LONG_WAIT = /^Server requested (\d+)s retry delay/;
const REFUSED = /content_filter|\brefus(al|ed to)\b/i;

/** `headerTime` is what the reply's `Retry-After` said. */
export function failureOf(message: string, headerTime?: Date): ProviderFailure {
  const [limit, minutes] = PLAN_LIMIT.exec(message) ?? [];
  const [, seconds] = LONG_WAIT.exec(message) ?? [];
  const status =
    STATUS.exec(message)?.slice(1).find(Boolean) ?? (limit || seconds ? 429 : REFUSED.test(message) ? 400 : undefined);
  return {
    message,
    status: status ? Number(status) : undefined,
    code: NO_LOGIN.test(message) ? "auth" : undefined,
    retryAt:
      dateAt(Date.now() / 1000 + Number(minutes) * 60) ?? dateAt(Date.now() / 1000 + Number(seconds)) ?? headerTime,
  };
}

export function explainExit(output: string, { history, cwd }: DriverOptions): ReinsError | undefined {
  // For a session of another folder Pi asks whether to fork it, takes our first command for a no, and exits.
  if (history && /No session found matching|Session found in different project/.test(output)) {
    return sessionNotFound(history.id, cwd);
  }
  const [unknownModel] = /Model ".*" not found.*/.exec(output) ?? [];
  if (unknownModel !== undefined) return providerError({ code: "model_not_found", message: unknownModel });
  return /No models available/.test(output) ? providerError({ code: "auth", message: "Pi has no model." }) : undefined;
}
