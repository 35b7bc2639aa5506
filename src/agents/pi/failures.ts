import type { DriverOptions } from "../../core/driver.ts";
import type { ReinsError } from "../../core/errors.ts";
import { type ProviderFailure, providerError, sessionNotFound } from "../../core/failures.ts";

// The status is only in the text: "404: …", "404 {…}" or "… API error (404): …", by the provider's API.
const STATUS = /^([45]\d\d)\b|\(([45]\d\d)\)|"code":\s*([45]\d\d)\b/;
export const NO_LOGIN = /No API key|Authentication failed|No model selected/i;

export function failureOf(message: string): ProviderFailure {
  const status = STATUS.exec(message)?.slice(1).find(Boolean);
  return { message, status: status ? Number(status) : undefined, code: NO_LOGIN.test(message) ? "auth" : undefined };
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
