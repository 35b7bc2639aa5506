import type { ReinsError } from "../../core/types.ts";
import type { EventOf } from "../../driver/contract.ts";
import { providerError } from "../../driver/kit/failures.ts";
import { LONGEST_RETRY_WAIT_MS } from "../../driver/kit/waits.ts";
import { dateAt } from "../../support/json.ts";

/** One refused request can be a token that needs refreshing. Agents go on retrying a bad key for minutes. */
const MOST_AUTH_RETRIES = 2;

/** The retries that an agent announces during a turn. */
export class Retries {
  /** The end of the latest wait, by `performance.now()`. */
  until = 0;
  /** Why a request is repeated, until the model is heard from again. */
  last: string | undefined;
  #forAuth = 0;

  /** Returns the failure, if the retry is not worth waiting for. */
  add({ code, message, delayMs = 0 }: EventOf<"retry">): ReinsError | undefined {
    this.last = message;
    this.until = performance.now() + delayMs;
    if (delayMs > LONGEST_RETRY_WAIT_MS)
      return providerError({ code: "rate_limited", message, retryAt: dateAt((Date.now() + delayMs) / 1000) });
    return code === "auth" && ++this.#forAuth > MOST_AUTH_RETRIES ? providerError({ code, message }) : undefined;
  }

  /** The turn goes on afresh. */
  reset(): void {
    [this.until, this.last, this.#forAuth] = [performance.now(), undefined, 0];
  }
}
