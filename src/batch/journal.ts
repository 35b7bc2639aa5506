import { appendFileSync, closeSync, existsSync, fdatasync, fdatasyncSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { type JsonObject, num, parseObject } from "../support/json.ts";
import { invalidFile } from "../files/read-text.ts";
import { lines } from "../wire/framing.ts";
import type { JobFailure } from "./api.ts";
import type { Outcome } from "./job.ts";

const FORMAT_VERSION = 1;
const SYNC_MS = 1000;

/** One line after the header. Each also has `at`, an ISO 8601 time. */
export type JournalEntry =
  /** `name` is in the branches' names, and is the same in every run. */
  | { type: "run"; name: string; jobs: string[] }
  /** `fingerprint` is a digest of what was asked, and `check` one of the line that verifies it. */
  | { type: "start"; job: string; agent: string; fingerprint: string; check?: string | undefined }
  | { type: "session"; job: string; sessionId: string }
  | { type: "cost"; job: string; costUsd: number }
  | ({ type: "end"; job: string } & Outcome)
  | { type: "pause"; agent: string; until: string }
  | { type: "stop"; error: JobFailure }
  /** Work that was handed to another system, which goes on without this process. */
  | { type: "remote"; remote: JsonObject | null };

export type Dated = JournalEntry & { at: string };

export const journalPath = (state: string): string => join(state, "journal.jsonl");

function* linesOf(path: string): Generator<string> {
  const found: string[] = [];
  const splitter = lines.split({
    onText: (text) => found.push(text),
    onBlank: () => found.push(""),
    onTooLong: () => found.push("?"),
  });
  const [file, buffer] = [openSync(path, "r"), Buffer.allocUnsafe(2 ** 16)];
  try {
    for (let size = readSync(file, buffer); size > 0; size = readSync(file, buffer)) {
      splitter.push(buffer.subarray(0, size));
      yield* found.splice(0);
    }
    splitter.end();
    yield* found;
  } finally {
    closeSync(file);
  }
}

/** The entries of a journal, one at a time. A line that a crash tore is the last of its run, and is skipped. */
export function* readJournal(state: string): Generator<Dated> {
  const path = journalPath(state);
  if (!existsSync(path)) return;
  let [number, torn, hasHeader] = [0, 0, false];
  for (const text of linesOf(path)) {
    number++;
    if (text.trim() === "") continue;
    const entry = parseObject(text.trim());
    if (entry?.journal === "reins-batch") {
      if (num(entry.formatVersion) !== FORMAT_VERSION)
        throw invalidFile(
          path,
          ` has format version ${entry.formatVersion}, and this reins reads ${FORMAT_VERSION}. Update reins.`,
        );
      [hasHeader, torn] = [true, 0];
    } else if (entry === undefined) {
      torn ||= number;
    } else {
      if (!hasHeader) throw invalidFile(path, " is not the journal of a batch. Choose another folder.");
      if (torn > 0 && entry.type !== "run")
        throw invalidFile(path, `:${torn} is damaged. Repair that line, or remove it.`);
      torn = 0;
      yield entry as Dated;
    }
  }
}

/** Appends to a journal. Each entry survives the death of this process at once, and that of the machine within a second. */
export class JournalWriter {
  readonly #file: number;
  readonly #timer: NodeJS.Timeout;

  constructor(state: string, isNew: boolean) {
    const path = journalPath(state);
    this.#file = openSync(path, "a+", 0o600);
    const [last, { size }] = [Buffer.from("\n"), statSync(path)];
    if (size > 0) readSync(this.#file, last, 0, 1, size - 1);
    if (last.toString() !== "\n") appendFileSync(this.#file, "\n");
    if (isNew)
      appendFileSync(this.#file, `${JSON.stringify({ journal: "reins-batch", formatVersion: FORMAT_VERSION })}\n`);
    this.#timer = setInterval(() => fdatasync(this.#file, () => {}), SYNC_MS).unref();
  }

  append(entry: Dated): void {
    appendFileSync(this.#file, `${JSON.stringify(entry)}\n`);
  }

  close(): void {
    clearInterval(this.#timer);
    fdatasyncSync(this.#file);
    closeSync(this.#file);
  }
}
