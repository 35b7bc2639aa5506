import { messageOf } from "../../support/errors.ts";
import type { JsonObject } from "../../support/json.ts";
import { after, inSeconds, onAbort, unlessAborted } from "../../support/waiting.ts";

export type Reply<Value> =
  { outcome: "answered"; value: Value } | { outcome: "failed" | "timed_out" | "withdrawn"; reason: string };

export type InContext = <Value>(work: () => Value) => Value;

/** Runs the caller's handlers, so that each request ends once: answered, failed, timed out or withdrawn. */
export class Caller {
  readonly #open = new Set<AbortController>();
  readonly #inContext: InContext;
  #refusing = false;

  constructor(inContext: InContext) {
    this.#inContext = inContext;
  }

  /** Whether reins is waiting for the caller. */
  get busy(): boolean {
    return this.#open.size > 0;
  }

  /** While a turn or the session is stopping, no request is passed on and no call is allowed. */
  get refusing(): boolean {
    return this.#refusing;
  }

  /** Withdraws the open requests, and refuses new ones until `resume`. */
  refuseAll(): void {
    this.#refusing = true;
    for (const request of this.#open) request.abort();
  }

  resume(): void {
    this.#refusing = false;
  }

  async ask<Value>(
    handler: (signal: AbortSignal) => Value | Promise<Value>,
    { signal, timeoutMs }: { signal?: AbortSignal | undefined; timeoutMs?: number | undefined },
  ): Promise<Reply<Value>> {
    const request = new AbortController();
    let timedOut = false;
    const cancelTimer = after(timeoutMs, () => {
      timedOut = true;
      request.abort();
    });
    const cancelListener = onAbort(signal, () => request.abort());
    if (this.#refusing) request.abort();
    this.#open.add(request);
    try {
      // The handler runs outside the frame that caused it, so what it sets off is not tied to that frame.
      const answer = Promise.resolve().then(() => {
        request.signal.throwIfAborted();
        return this.#inContext(() => handler(request.signal));
      });
      return { outcome: "answered", value: await unlessAborted(answer, request.signal) };
    } catch (error) {
      if (timedOut) return { outcome: "timed_out", reason: `no answer came within ${inSeconds(timeoutMs ?? 0)}` };
      if (request.signal.aborted) return { outcome: "withdrawn", reason: "the request was withdrawn" };
      return { outcome: "failed", reason: messageOf(error) };
    } finally {
      cancelTimer();
      cancelListener();
      this.#open.delete(request);
    }
  }
}

/** What a cassette keeps of a reply. */
export function ownPartOf(reply: Reply<unknown>): JsonObject {
  if (reply.outcome === "answered") return { value: reply.value };
  return reply.outcome === "failed" ? { thrown: reply.reason } : { [reply.outcome]: true };
}
