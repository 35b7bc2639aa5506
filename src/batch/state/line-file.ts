import { appendFileSync, closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { ReinsError } from "../../core/errors.ts";
import { messageOf } from "../../support/errors.ts";
import { parseObject } from "../../support/json.ts";

const BLOCK_BYTES = 2 ** 16;

export const cannotWrite = (path: string, cause: unknown): ReinsError =>
  new ReinsError("write_failed", `${path} cannot be written: ${messageOf(cause)}. Mend that, and run it again.`, {
    cause,
  });

/** What follows the last line end. */
function lastLine(file: number, size: number): Buffer {
  const blocks: Buffer[] = [];
  for (let end = size; end > 0; end -= BLOCK_BYTES) {
    const block = Buffer.alloc(Math.min(end, BLOCK_BYTES));
    readSync(file, block, 0, block.length, end - block.length);
    blocks.unshift(block.subarray(block.lastIndexOf("\n") + 1));
    if (block.includes("\n")) break;
  }
  return Buffer.concat(blocks);
}

/** Appends JSON values to a file, one to a line. Nothing ever follows a torn line. It must be the file's only writer. */
export class LineFile {
  /** Why a line could not be written. No later one is tried. */
  fault: ReinsError | undefined;
  readonly descriptor: number;
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
    try {
      mkdirSync(dirname(path), { recursive: true });
      this.descriptor = openSync(path, "a+", 0o600);
    } catch (error) {
      throw cannotWrite(path, error);
    }
    this.#try(() => {
      const { size } = fstatSync(this.descriptor);
      const last = lastLine(this.descriptor, size);
      if (last.length === 0) return;
      if (parseObject(last.toString())) appendFileSync(this.descriptor, "\n");
      else ftruncateSync(this.descriptor, size - last.length);
    });
  }

  append(value: object): void {
    this.#try(() => appendFileSync(this.descriptor, `${JSON.stringify(value)}\n`));
  }

  close(): void {
    closeSync(this.descriptor);
  }

  #try(write: () => void): void {
    try {
      if (this.fault === undefined) write();
    } catch (error) {
      this.fault = cannotWrite(this.#path, error);
    }
  }
}
