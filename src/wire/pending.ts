import { ReinsError } from "../core/errors.ts";
import { after, type Deferred, deferred, inSeconds, onAbort } from "../support/waiting.ts";

/** How long an agent may take over a request that calls no model. */
const REQUEST_TIMEOUT_MS = 30_000;

/** For a request that another deadline covers: the start's, or the turn's. */
export const UNTIMED = Number.POSITIVE_INFINITY;

/** The agent answered a request with an error. */
export class RequestError extends Error {
  override readonly name = "RequestError";
  readonly code: unknown;
  readonly data: unknown;

  constructor(message: string, code?: unknown, data?: unknown) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

/** Requests that await their replies. Each settles once: by its reply, its deadline, or the end of the agent. */
export class PendingRequests {
  readonly #waiting = new Map<unknown, Deferred<unknown>>();
  readonly #ended: AbortSignal;

  constructor(ended: AbortSignal) {
    this.#ended = ended;
    onAbort(ended, () => {
      for (const request of this.#waiting.values()) request.reject(ended.reason);
    });
  }

  /** Waits for the reply to `id`. */
  async expect(id: unknown, method: string, timeoutMs = REQUEST_TIMEOUT_MS): Promise<unknown> {
    this.#ended.throwIfAborted();
    const request = deferred<unknown>();
    this.#waiting.set(id, request);
    const cancel = after(timeoutMs, () => {
      request.reject(new ReinsError("timeout", `The agent did not answer "${method}" within ${inSeconds(timeoutMs)}.`));
    });
    try {
      return await request.promise;
    } finally {
      cancel();
      this.#waiting.delete(id);
    }
  }

  /** A reply that is late, repeated or unasked for is ignored. */
  resolve(id: unknown, value: unknown): void {
    this.#waiting.get(id)?.resolve(value);
  }

  reject(id: unknown, error: Error): void {
    this.#waiting.get(id)?.reject(error);
  }
}

/** The other side's requests that are being answered, each of which it can withdraw. */
export class OpenRequests {
  readonly #open = new Map<unknown, AbortController>();

  /** `signal` fires on a withdrawal, and when `hungUp` does. */
  async answer<Value>(
    id: unknown,
    work: (signal: AbortSignal) => Promise<Value>,
    hungUp?: AbortSignal,
  ): Promise<Value> {
    const request = new AbortController();
    const forget = onAbort(hungUp, () => request.abort());
    this.#open.set(id, request);
    try {
      return await work(request.signal);
    } finally {
      forget();
      this.#open.delete(id);
    }
  }

  withdraw(id: unknown): void {
    this.#open.get(id)?.abort();
  }
}
