import type { TurnEvent } from "../../core/types.ts";
import { onAbort } from "../../support/waiting.ts";
import { Backlog, gapWarning, KEPT_OF_FLOOD, MOST_KEPT } from "./backlog.ts";

const MISSED =
  "Earlier events were dropped, because this reader was too far behind the turn. Use onEvent to store every event.";

function isPreview(event: TurnEvent): boolean {
  const { type } = event;
  if (type === "native") return event.unrecognized === undefined;
  return type === "text_delta" || type === "thinking_delta" || type === "tool_output";
}

/** One turn's latest events, for any number of readers. A reader is only a place in it, so one that stalls holds nothing. */
export class EventLog {
  #previews = new Backlog();
  readonly #others = new Backlog();
  readonly #waiting = new Set<() => void>();
  /** Stands for the dropped events that were no previews. */
  #gap: TurnEvent | undefined;
  #hasBeenFull = false;
  #hasReaders = false;
  #trimming: NodeJS.Immediate | undefined;
  #hasEnded = false;

  push(event: TurnEvent, size: number): void {
    if (!isPreview(event)) this.#others.push(event, size);
    else if (this.#hasReaders || !this.#hasBeenFull) this.#previews.push(event, size);
    else return;
    if (event.type === "result") this.#hasEnded = true;
    this.#hasBeenFull ||= this.#isOverfull;
    if (this.#hasBeenFull) this.#makeRoom();
    if (this.#waiting.size > 0) for (const wake of this.#waiting) wake();
  }

  read(after: number, signal: AbortSignal | undefined): AsyncIterableIterator<TurnEvent> {
    this.#hasReaders = true;
    const left = new AbortController();
    let seq = after;
    return {
      next: async () => {
        while (!left.signal.aborted && !signal?.aborted) {
          const event = this.#firstAfter(seq);
          if (event !== undefined) {
            seq = event.seq;
            return { done: false, value: event };
          }
          if (this.#hasEnded) break;
          await this.#change([left.signal, signal]);
        }
        return { done: true, value: undefined };
      },
      async return() {
        left.abort();
        return { done: true, value: undefined };
      },
      [Symbol.asyncIterator]() {
        return this;
      },
    };
  }

  #firstAfter(seq: number): TurnEvent | undefined {
    if (this.#gap !== undefined && this.#gap.seq > seq) return this.#gap;
    const [preview, other] = [this.#previews.firstAfter(seq), this.#others.firstAfter(seq)];
    return preview === undefined || (other !== undefined && other.seq < preview.seq) ? other : preview;
  }

  /** Resolves at the next event, or when one of the signals fires. */
  #change(signals: (AbortSignal | undefined)[]): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.#waiting.delete(wake);
        for (const forget of listeners) forget();
        resolve();
      };
      const listeners = signals.map((signal) => onAbort(signal, wake));
      this.#waiting.add(wake);
    });
  }

  get #isOverfull(): boolean {
    return this.#previews.size + this.#others.size > MOST_KEPT;
  }

  #makeRoom(): void {
    // The end of a flood serves only a reader that is a little behind.
    if (!this.#hasReaders && this.#previews.length > 0) this.#previews = new Backlog();
    while (this.#previews.size > KEPT_OF_FLOOD) this.#previews.shift();
    if (!this.#isOverfull) return;
    // Events come in bursts. Readers that keep up get to read one before they would miss more than previews.
    if (this.#hasReaders) this.#trimming ??= setImmediate(() => this.#dropOldest());
    else this.#dropOldest();
  }

  #dropOldest(): void {
    this.#trimming = undefined;
    while (this.#isOverfull && this.#others.length > 1)
      this.#gap = gapWarning(this.#others.shift() as TurnEvent, MISSED);
  }
}
