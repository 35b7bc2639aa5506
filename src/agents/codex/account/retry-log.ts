// Codex sleeps for as long as a `Retry-After` says, and tells the length only to its log (seen in 0.177.3).
import { stripVTControlCharacters } from "node:util";
import type { DriverOptions, EventOf } from "../../../driver/contract.ts";
import { longRetry } from "../../../driver/kit/failures.ts";
import { LONGEST_RETRY_WAIT_MS } from "../../../driver/kit/waits.ts";

const MODULE = "codex_core::responses_retry";

/** The variable that makes Codex log its retries, besides what it would log anyway. */
export function loggingRetries(env: DriverOptions["env"]): Record<string, string> {
  return { RUST_LOG: `${env.RUST_LOG || "error"},${MODULE}=warn` };
}

/** The event for a line of the log, in its text or its JSON form, that announces a long wait for a limit. */
export function longRetryIn(line: string): EventOf<"retry"> | undefined {
  if (!line.includes(MODULE)) return undefined;
  const plain = stripVTControlCharacters(line).replaceAll('"', "");
  const field = (name: string): string => new RegExp(`\\b${name}[=:]([\\w.]+)`).exec(plain)?.[1] ?? "";
  const seconds = Number(/^([\d.]+)s$/.exec(field("delay"))?.[1]);
  const isLimit = field("http_status_code") === "429" || field("error_kind").startsWith("rate_limit");
  if (!isLimit || !(seconds * 1000 > LONGEST_RETRY_WAIT_MS)) return undefined;
  return longRetry(Math.ceil(seconds * 1000), Number(field("retries")) || 1);
}
