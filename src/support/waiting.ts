export interface Deferred<Value> {
  readonly promise: Promise<Value>;
  resolve(value: Value): void;
  reject(reason: unknown): void;
}

/** A promise that is settled from outside. Left unread, it is never an unhandled rejection. */
export function deferred<Value = void>(): Deferred<Value> {
  let resolve!: (value: Value) => void;
  let reject!: (reason: unknown) => void;
  const promise = new Promise<Value>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  promise.catch(() => {});
  return { promise, resolve, reject };
}

// setTimeout fires at once for anything longer.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Calls back after `ms`, or never when `ms` is absent or beyond 24 days. Returns a function that cancels. */
export function after(ms: number | undefined, callback: () => void): () => void {
  if (ms === undefined || ms > LONGEST_TIMER_MS) return () => {};
  const timer = setTimeout(callback, ms);
  return () => clearTimeout(timer);
}

// A caller may share one signal among many sessions, and Node prints a warning past ten listeners. So each has one.
const listeners = new WeakMap<AbortSignal, { callbacks: Set<() => void>; handleEvent(): void }>();

/** Calls back when the signal fires, or now if it has. Returns a function that cancels. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (signal?.aborted) callback();
  if (signal === undefined || signal.aborted) return () => {};
  const listener = listeners.get(signal) ?? {
    callbacks: new Set<() => void>(),
    handleEvent() {
      for (const one of listener.callbacks) one();
    },
  };
  const own = (): void => callback();
  listeners.set(signal, listener);
  listener.callbacks.add(own);
  signal.addEventListener("abort", listener, { once: true });
  return () => {
    listener.callbacks.delete(own);
    if (listener.callbacks.size === 0) signal.removeEventListener("abort", listener);
  };
}

/** Settles like `promise`, or rejects with the signal's reason if that fires first. */
export function unlessAborted<Value>(promise: Promise<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const cancel = onAbort(signal, () => reject(signal.reason));
    promise.then(resolve, reject).finally(cancel);
  });
}

/** Whether `promise` settles, either way, within `ms`. */
export function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = after(ms, () => resolve(false));
    const settled = (): void => {
      cancel();
      resolve(true);
    };
    promise.then(settled, settled);
  });
}

/** A duration as it reads in a message. */
export function inSeconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(3))} s`;
}

/** Wakes whoever waits for the next change. */
export class Pulse {
  #next: Deferred<void> | undefined;

  get next(): Promise<void> {
    this.#next ??= deferred();
    return this.#next.promise;
  }

  fire(): void {
    this.#next?.resolve();
    this.#next = undefined;
  }
}

/** Something that is under way or not, and whose end can be awaited. */
export class Latch {
  readonly #ended = new Pulse();
  #isSet = false;

  get isSet(): boolean {
    return this.#isSet;
  }

  set(isSet: boolean): void {
    this.#isSet = isSet;
    if (!isSet) this.#ended.fire();
  }

  async cleared(): Promise<void> {
    if (this.#isSet) await this.#ended.next;
  }
}
