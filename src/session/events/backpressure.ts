import { Latch } from "../../support/waiting.ts";

/** Decides when reading from the agent pauses: while an iterator is far behind, and nobody awaits the agent's reply. */
export class Backpressure {
  readonly #apply: (paused: boolean) => void;
  #full = false;
  #lifts = 0;
  readonly #pause = new Latch();

  constructor(apply: (paused: boolean) => void) {
    this.#apply = apply;
  }

  get paused(): boolean {
    return this.#pause.isSet;
  }

  drained(): Promise<void> {
    return this.#pause.cleared();
  }

  setFull(full: boolean): void {
    this.#full = full;
    this.#update();
  }

  /** Keeps reading until `work` settles. Without this, awaiting a reply inside the loop would deadlock. */
  async liftFor<Value>(work: Promise<Value>): Promise<Value> {
    this.#lifts++;
    this.#update();
    try {
      return await work;
    } finally {
      this.#lifts--;
      this.#update();
    }
  }

  #update(): void {
    const paused = this.#full && this.#lifts === 0;
    if (paused === this.paused) return;
    this.#pause.set(paused);
    this.#apply(paused);
  }
}
