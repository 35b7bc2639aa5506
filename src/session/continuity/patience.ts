import { setTimeout as delay } from "node:timers/promises";
import { LONGEST_RETRY_WAIT_MS } from "../../driver/kit/waits.ts";

/** The provider's clock may be behind this one, and it rounds its times. */
const MARGIN_MS = 1000;
/** A timer stands still while the machine sleeps, so the clock is read again this often. */
const LOOK_MS = 10_000;

/** How long a session may still wait for limits. The allowance is whole again once the model has answered. */
export class Patience {
  /** How often it has waited since then. */
  waits = 0;
  readonly #allowanceMs: number;
  #since: number | undefined;

  constructor(allowanceMs: number) {
    this.#allowanceMs = allowanceMs;
  }

  renew(): void {
    [this.#since, this.waits] = [undefined, 0];
  }

  /** The time until which to wait for a limit that resets at `retryAt`, unless that is too late. */
  until(retryAt: Date, now: number = Date.now()): number | undefined {
    // A provider that goes on naming a past time must not be asked in a tight loop.
    const pause = this.waits === 0 ? 0 : Math.min(LONGEST_RETRY_WAIT_MS, 1000 * 2 ** this.waits);
    const due = Math.max(retryAt.getTime(), now + pause);
    this.#since ??= now;
    return this.#allowanceMs > 0 && due <= this.#since + this.#allowanceMs ? due + MARGIN_MS : undefined;
  }
}

/** Rejects as soon as the signal fires. */
export async function sleepUntil(time: number, signal: AbortSignal): Promise<void> {
  while (Date.now() < time) await delay(Math.min(LOOK_MS, time - Date.now()), undefined, { signal });
}
