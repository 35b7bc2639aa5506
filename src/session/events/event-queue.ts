import type { TurnEvent } from "../../core/types.ts";
import { invalidOptions } from "../../support/problems.ts";
import { type Deferred, deferred } from "../../support/waiting.ts";
import { Backlog, gapWarning, KEPT_OF_FLOOD, MOST_KEPT } from "./backlog.ts";

/** How far an iterator may fall behind, in characters of the agent's output, before reading pauses. */
const PAUSE_ABOVE = 4 * 1024 * 1024;

type Step = IteratorResult<TurnEvent, undefined>;
const DONE: Step = { done: true, value: undefined };

export interface QueueListener {
  /** The iterator has fallen far behind, or has caught up again. */
  onBacklog(full: boolean): void;
  /** The caller left the loop. */
  onLeave(): Promise<void>;
}

/** One turn's events on their way to its iterator. Written by hand, since a generator costs several promises an event. */
export class EventQueue implements AsyncIterableIterator<TurnEvent> {
  /** The turn is read in another way, so a loop will hardly come. */
  isUnlikely = false;
  readonly #listener: QueueListener;
  #backlog = new Backlog();
  #dropped = 0;
  #lastDropped: TurnEvent | undefined;
  #attached = false;
  #full = false;
  #left = false;
  #ending: { error: Error | undefined } | undefined;
  readonly #waiting: Deferred<Step>[] = [];

  constructor(listener: QueueListener) {
    this.#listener = listener;
  }

  push(event: TurnEvent, size: number): void {
    if (this.#left) return;
    const waiting = this.#waiting.shift();
    if (waiting !== undefined) return waiting.resolve({ done: false, value: event });
    this.#backlog.push(event, size);
    if (this.#attached) {
      if (this.#backlog.size > PAUSE_ABOVE) this.#setFull(true);
      return;
    }
    const most = this.isUnlikely && this.#dropped > 0 ? KEPT_OF_FLOOD : MOST_KEPT;
    for (; this.#backlog.size > most && this.#backlog.length > 1; this.#dropped++)
      this.#lastDropped = this.#backlog.shift();
  }

  /** No more events will come. After the last one, the iterator throws `error` if there is one. */
  end(error: Error | undefined): void {
    this.#ending = { error };
    this.#setFull(false);
    for (const waiting of this.#waiting.splice(0)) this.next().then(waiting.resolve, waiting.reject);
  }

  /** Two loops would each get a part of the events. */
  attach(): this {
    if (this.#attached && !this.#left)
      throw invalidOptions("Another loop is reading this turn. Give each further reader its own turn.events().");
    this.#attached = true;
    return this;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<Step> {
    if (this.#dropped > 0 && this.#lastDropped) {
      const message = `${this.#dropped} early events were dropped, because nothing read them. Iterate the turn at once, or use onEvent.`;
      this.#dropped = 0;
      return Promise.resolve({ done: false, value: gapWarning(this.#lastDropped, message) });
    }
    const event = this.#backlog.shift();
    if (this.#full && this.#backlog.size < PAUSE_ABOVE / 2) this.#setFull(false);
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
    this.#backlog = new Backlog();
    for (const waiting of this.#waiting.splice(0)) waiting.resolve(DONE);
    this.#setFull(false);
    await this.#listener.onLeave();
    return DONE;
  }

  #setFull(full: boolean): void {
    if (full === this.#full) return;
    this.#full = full;
    this.#listener.onBacklog(full);
  }
}
