import { ReinsError } from "../../core/errors.ts";
import type { Secrets } from "../../session/events/secrets.ts";

/** An error may quote what an agent has printed. */
export function maskedError(error: ReinsError, secrets: Secrets): ReinsError {
  return secrets.occurIn(error.message) ? new ReinsError(error.code, secrets.mask(error.message)) : error;
}
