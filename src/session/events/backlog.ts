import type { TurnEvent } from "../../core/types.ts";

/** How much of a turn is kept for readers that have not come yet, and may never, in characters of the agent's output. */
export const MOST_KEPT = 8 * 1024 * 1024;
/**
 * What is kept of a flood that has passed that limit. By then no reader can have it all, and keeping more would only
 * have the collector move each event to the old heap.
 */
export const KEPT_OF_FLOOD = 512 * 1024;
/** What an event costs beside its text. */
const EVENT_OVERHEAD = 256;

/** Events in order, with the sum of their sizes. They leave at the front. */
export class Backlog {
  size = 0;
  #events: (TurnEvent | undefined)[] = [];
  #sizes: number[] = [];
  #head = 0;

  get length(): number {
    return this.#events.length - this.#head;
  }

  push(event: TurnEvent, size: number): void {
    this.#events.push(event);
    this.#sizes.push(size + EVENT_OVERHEAD);
    this.size += size + EVENT_OVERHEAD;
  }

  shift(): TurnEvent | undefined {
    const event = this.#events[this.#head];
    if (event === undefined) return undefined;
    this.size -= this.#sizes[this.#head] ?? 0;
    this.#events[this.#head++] = undefined;
    if (this.#head >= 1024 && this.#head * 2 >= this.#events.length) {
      [this.#events, this.#sizes, this.#head] = [this.#events.slice(this.#head), this.#sizes.slice(this.#head), 0];
    }
    return event;
  }

  firstAfter(seq: number): TurnEvent | undefined {
    let [low, high] = [this.#head, this.#events.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#events[middle] as TurnEvent).seq > seq) high = middle;
      else low = middle + 1;
    }
    return this.#events[low];
  }
}

/** The warning that takes the place of dropped events, under the number of the last. */
export function gapWarning({ seq, at, turnId }: TurnEvent, message: string): TurnEvent {
  return { type: "warning", message, seq, at, turnId };
}
