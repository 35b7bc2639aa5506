import type { ReinsError } from "../../core/types.ts";
import { after, inSeconds } from "../../support/waiting.ts";
import type { Parts } from "../parts.ts";
import type { Retries } from "./retries.ts";

const DEFAULT_IDLE_MS = 10 * 60_000;

/** Fails a turn whose agent is silent with no excuse. It looks only when due, so events cost it nothing. */
export class IdleClock {
  readonly #parts: Parts;
  readonly #retries: Retries;
  readonly #onIdle: (error: ReinsError) => void;
  readonly #idleMs: number;
  #excusedAt = performance.now();
  #isExcused = false;
  #cancel: () => void;

  constructor(parts: Parts, retries: Retries, onIdle: (error: ReinsError) => void) {
    this.#parts = parts;
    this.#retries = retries;
    this.#onIdle = onIdle;
    this.#idleMs = parts.agent.plan.options.timeouts?.idleMs ?? DEFAULT_IDLE_MS;
    this.#cancel = after(this.#idleMs, () => this.#check());
  }

  readonly cancel = (): void => this.#cancel();

  /** For work of reins' own, during which the agent has nothing to say. */
  async excuse<Value>(work: Promise<Value>): Promise<Value> {
    this.#isExcused = true;
    try {
      return await work;
    } finally {
      [this.#isExcused, this.#excusedAt] = [false, performance.now()];
    }
  }

  #check(lastLook = false): void {
    const { agent, life, events, backpressure } = this.#parts;
    const now = performance.now();
    if (this.#isExcused || agent.ledger.toolIsRunning || life.caller.busy || agent.hooks.busy || backpressure.paused)
      this.#excusedAt = now;
    const left = Math.max(this.#excusedAt, events.lastActivity, this.#retries.until) + this.#idleMs - now;
    const silence = `${agent.plan.driver.displayName} was silent for ${inSeconds(this.#idleMs)}, which is the idle limit.`;
    if (left > 0) this.#cancel = after(left, () => this.#check());
    // If the host itself was busy, the agent's output is waiting in the pipe: read it before judging.
    else if (!lastLook) this.#cancel = after(10, () => this.#check(true));
    else this.#onIdle(agent.failure("timeout", silence));
  }
}
