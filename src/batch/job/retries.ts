import type { Outcome } from "./task.ts";

const FIRST_WAIT_MS = 5000;
const LONGEST_WAIT_MS = 15 * 60_000;
const MOST_ATTEMPTS = { rateLimited: 10, other: 3 };

/** How long to wait before the next attempt at a job, if it is to have one. `attempts` counts those of this run. */
export function retryDelayMs({ error }: Outcome, attempts: number): number | undefined {
  if (!error?.retryable || attempts >= MOST_ATTEMPTS[error.code === "rate_limited" ? "rateLimited" : "other"])
    return undefined;
  const resetsInMs = Date.parse(error.retryAt ?? "") - Date.now();
  return resetsInMs > 0 ? resetsInMs : Math.min(FIRST_WAIT_MS * 2 ** (attempts - 1), LONGEST_WAIT_MS);
}
