import { setImmediate as yieldOnce } from "node:timers/promises";
import { deferred, Pulse, settlesWithin } from "../../support/waiting.ts";

/** How long an agent that is out of budget is kept waiting for its answer, so that the interrupt reaches it first. */
const HOLD_MS = 1000;
/** A withdrawn request is answered at once, unless a hook that only observes is still running. */
const ANSWER_MS = 250;

/** The answers that the agent waits for. A turn that stops orders them against its interrupt. */
export class Answers {
  readonly #changed = new Pulse();
  readonly #released = deferred();
  #open = 0;
  #held = 0;

  track<Value>(answer: Promise<Value>): Promise<Value> {
    this.#open++;
    return answer.finally(() => {
      this.#open--;
      this.#changed.fire();
    });
  }

  /** An agent that is answered at once would begin one more model call before the interrupt arrives. */
  async holdUnless(affordable: boolean): Promise<boolean> {
    if (affordable) return true;
    this.#held++;
    await settlesWithin(this.#released.promise, HOLD_MS);
    this.#held--;
    return false;
  }

  /** Resolves when the driver has passed on every answer but the held ones, or with `release`, those too. */
  async delivered(release = false): Promise<void> {
    if (release) this.#released.resolve();
    while (this.#open > (release ? 0 : this.#held) && (await settlesWithin(this.#changed.next, ANSWER_MS)));
    // A driver sends an answer from its promise's callbacks, and all of those run before this does.
    await yieldOnce();
  }
}
