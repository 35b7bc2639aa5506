import { closeSync, openSync, readSync, statSync } from "node:fs";
import { lines, type Splitter } from "../wire/framing.ts";

const MOST_BYTES_A_READ = 4 * 1024 * 1024;

/** Reads the lines that another process appends to a file. A line that is half written waits for its end. */
export class Follower {
  readonly #path: string;
  readonly #splitter: Splitter;
  #offset = 0;

  constructor(path: string, onLine: (text: string) => void, onTooLong: () => void = () => {}) {
    this.#path = path;
    this.#splitter = lines.split({ onText: onLine, onTooLong });
  }

  /** Leaves out what the file holds now. */
  skip(): this {
    this.#offset = this.#size();
    return this;
  }

  /**
   * Hands over the new lines, or the first megabytes of them, and says whether more is waiting. A file that does not
   * exist yet has none, and one that has shrunk is read again from the top.
   */
  read(): boolean {
    const size = this.#size();
    if (size < this.#offset) this.#offset = 0;
    const length = Math.min(size - this.#offset, MOST_BYTES_A_READ);
    if (length === 0) return false;
    const buffer = Buffer.allocUnsafe(length);
    const file = openSync(this.#path, "r");
    try {
      const count = readSync(file, buffer, 0, length, this.#offset);
      this.#offset += count;
      this.#splitter.push(buffer.subarray(0, count));
      return this.#offset < size;
    } finally {
      closeSync(file);
    }
  }

  #size(): number {
    return statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
  }
}
