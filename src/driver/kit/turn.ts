import { type Deferred, deferred, settlesWithin } from "../../support/waiting.ts";
import type { Ending, Finish } from "../contract.ts";

/** A prompt that the agent is working on. A driver extends it with what its protocol tells. */
export class OpenTurn {
  /** The agent has taken the prompt up. Before that, most agents ignore an interrupt, so it is sent again then. */
  begun = false;
  stopping = false;
  readonly #done = deferred<Finish>();
  /** What `Connection.prompt` returns. */
  readonly ended = this.#done.promise;

  /** The first ending counts. */
  readonly end = (ending: Ending | Error): void =>
    typeof ending === "string" ? this.#done.resolve(ending) : this.#done.reject(ending);
}

/** Frames that a request on another channel can overtake, by the id that both name. */
export class Arrivals<Value = void> {
  readonly #frames = new Map<unknown, Deferred<Value>>();

  arrive(id: unknown, value: Value): void {
    this.#frame(id).resolve(value);
  }

  /** Resolves with what has arrived, or with nothing after `ms`. */
  async wait(id: unknown, ms: number): Promise<Value | undefined> {
    const { promise } = this.#frame(id);
    const hasArrived = await settlesWithin(promise, ms);
    this.#frames.delete(id);
    return hasArrived ? promise : undefined;
  }

  clear(): void {
    this.#frames.clear();
  }

  #frame(id: unknown): Deferred<Value> {
    if (!this.#frames.has(id)) this.#frames.set(id, deferred());
    return this.#frames.get(id) as Deferred<Value>;
  }
}
