import type { AgentEvent } from "../../core/events.ts";
import { type Deferred, deferred } from "../../support/waiting.ts";

/** How far an iterator may fall behind, in characters of the agent's output, before reading pauses. */
const PAUSE_ABOVE = 4 * 1024 * 1024;
/** How much is kept for an iterator that has not been attached yet, and may never be. */
const KEEP_UNATTACHED = 8 * 1024 * 1024;
/** What an event costs beside its text. */
const EVENT_OVERHEAD = 256;

type Step = IteratorResult<AgentEvent, undefined>;
const DONE: Step = { done: true, value: undefined };

export interface QueueListener {
  /** The iterator has fallen far behind, or has caught up again. */
  onBacklog(full: boolean): void;
  /** The caller left the loop. */
  onLeave(): Promise<void>;
}

/** One turn's events on their way to its iterator. Written by hand, since a generator costs several promises an event. */
export class EventQueue implements AsyncIterableIterator<AgentEvent> {
  readonly #listener: QueueListener;
  #events: (AgentEvent | undefined)[] = [];
  #sizes: number[] = [];
  #head = 0;
  #size = 0;
  #dropped = 0;
  #attached = false;
  #full = false;
  #left = false;
  #ending: { error: Error | undefined } | undefined;
  readonly #waiting: Deferred<Step>[] = [];

  constructor(listener: QueueListener) {
    this.#listener = listener;
  }

  push(event: AgentEvent, size: number): void {
    if (this.#left) return;
    const waiting = this.#waiting.shift();
    if (waiting !== undefined) return waiting.resolve({ done: false, value: event });
    this.#events.push(event);
    this.#sizes.push(size + EVENT_OVERHEAD);
    this.#size += size + EVENT_OVERHEAD;
    if (this.#attached) {
      if (this.#size > PAUSE_ABOVE) this.#setFull(true);
      return;
    }
    for (; this.#size > KEEP_UNATTACHED && this.#head < this.#events.length - 1; this.#dropped++) this.#take();
  }

  /** No more events will come. After the last one, the iterator throws `error` if there is one. */
  end(error: Error | undefined): void {
    this.#ending = { error };
    this.#setFull(false);
    for (const waiting of this.#waiting.splice(0)) this.next().then(waiting.resolve, waiting.reject);
  }

  [Symbol.asyncIterator](): this {
    this.#attached = true;
    return this;
  }

  next(): Promise<Step> {
    if (this.#dropped > 0) {
      const message = `${this.#dropped} early events were dropped, because nothing read them. Iterate the turn at once, or use onEvent.`;
      this.#dropped = 0;
      return Promise.resolve({ done: false, value: { type: "warning", message } });
    }
    const event = this.#take();
    if (this.#full && this.#size < PAUSE_ABOVE / 2) this.#setFull(false);
    if (event !== undefined) return Promise.resolve({ done: false, value: event });
    if (this.#left) return Promise.resolve(DONE);
    if (this.#ending !== undefined) {
      this.#left = true;
      return this.#ending.error ? Promise.reject(this.#ending.error) : Promise.resolve(DONE);
    }
    const waiting = deferred<Step>();
    this.#waiting.push(waiting);
    return waiting.promise;
  }

  async return(): Promise<Step> {
    this.#left = true;
    [this.#events, this.#sizes, this.#head, this.#size] = [[], [], 0, 0];
    for (const waiting of this.#waiting.splice(0)) waiting.resolve(DONE);
    this.#setFull(false);
    await this.#listener.onLeave();
    return DONE;
  }

  #take(): AgentEvent | undefined {
    const event = this.#events[this.#head];
    if (event === undefined) return undefined;
    this.#size -= this.#sizes[this.#head] ?? 0;
    this.#events[this.#head++] = undefined;
    if (this.#head >= 1024 && this.#head * 2 >= this.#events.length) {
      [this.#events, this.#sizes, this.#head] = [this.#events.slice(this.#head), this.#sizes.slice(this.#head), 0];
    }
    return event;
  }

  #setFull(full: boolean): void {
    if (full === this.#full) return;
    this.#full = full;
    this.#listener.onBacklog(full);
  }
}
