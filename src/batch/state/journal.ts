import { closeSync, existsSync, fdatasync, fdatasyncSync, openSync, readSync } from "node:fs";
import type { JobFailure, JobRecord } from "../../core/entries/batch.ts";
import { invalidFile } from "../../files/read-text.ts";
import { type JsonObject, parseObject } from "../../support/json.ts";
import { lines } from "../../wire/framing.ts";
import type { JobSession, Outcome } from "../job/task.ts";
import { cannotWrite, LineFile } from "./line-file.ts";
import { journalPath } from "./places.ts";
import type { Settings } from "./settings.ts";

export const FORMAT_VERSION = 2;
const SYNC_MS = 1000;

/** What an attempt was asked. Format 1 has only `agent`, `fingerprint` and `check`. */
export interface Brief extends Pick<JobRecord, "prompt" | "folder" | "repo"> {
  agent: string;
  /** Digests of what the job asks for, of the line that verifies it, and of the options that a definition gave it. */
  fingerprint: string;
  check?: string | undefined;
  defined?: string | undefined;
  /** The job has a `repo` of its own, and no checkout. */
  isClone?: boolean | undefined;
  /** The job as it was given. Absent if it holds a secret. */
  fields?: Record<string, string> | undefined;
}

/** One line after the header. Each also has `at`, an ISO 8601 time. */
export type JournalEntry =
  /** `name` is in the branches' names, and is the same in every run. `rivals` are the agents that it compares. */
  | {
      type: "run";
      name: string;
      jobs: string[];
      settings?: Settings | undefined;
      rivals?: string[] | undefined;
      onTemporal?: boolean | undefined;
    }
  /** Makes jobs pending again. `asked` is a digest of the request, by which the same one is known after a crash. */
  | { type: "retry"; jobs: string[]; asked: string; prompt?: string | undefined }
  | { type: "retried" }
  | ({ type: "start"; job: string } & Brief)
  | { type: "branch"; job: string; branch: string }
  | ({ type: "session"; job: string } & JobSession)
  | { type: "cost"; job: string; costUsd: number }
  | ({ type: "end"; job: string } & Outcome)
  | { type: "pushed"; job: string; remote: string; commit: string }
  | { type: "pull_request"; job: string; url: string }
  | { type: "pause"; agent: string; until: string }
  | { type: "stop"; error: JobFailure }
  /** Work that was handed to another system, which goes on without this process. */
  | { type: "remote"; remote: JsonObject | null };

export type Dated = JournalEntry & { at: string };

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

/** On a full disk, release 0.1.0 could write a whole entry straight after a part of another. */
function entryIn(line: string): JsonObject | undefined {
  const whole = parseObject(line);
  if (whole !== undefined) return whole;
  for (const { index } of line.matchAll(/\{"type":"(cost|end|stop|start|session|pause|remote)",/g)) {
    const last = parseObject(line.slice(index));
    if (last?.at !== undefined) return last;
  }
  return undefined;
}

/** The entries of a journal, one at a time. A line that a crash tore is the last of its run, and is skipped. */
export function* readJournal(state: string, onVersion?: (version: number) => void): Generator<Dated> {
  const path = journalPath(state);
  if (!existsSync(path)) return;
  let [number, torn, hasHeader] = [0, 0, false];
  for (const text of linesOf(path)) {
    number++;
    if (text.trim() === "") continue;
    const entry = entryIn(text.trim());
    if (entry?.journal === "reins-batch") {
      const { formatVersion } = entry;
      if (formatVersion !== 1 && formatVersion !== FORMAT_VERSION)
        throw invalidFile(
          path,
          ` has format version ${formatVersion}, and this reins reads ${FORMAT_VERSION}. Update reins.`,
        );
      onVersion?.(formatVersion);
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
  readonly #path: string;
  readonly #file: LineFile;
  readonly #timer: NodeJS.Timeout;

  /** `version` is the journal's so far. An older one gets a second header, which holds for the lines after it. */
  constructor(state: string, version: number | undefined) {
    this.#path = journalPath(state);
    this.#file = new LineFile(this.#path);
    if (version !== FORMAT_VERSION) this.#file.append({ journal: "reins-batch", formatVersion: FORMAT_VERSION });
    this.#timer = setInterval(() => fdatasync(this.#file.descriptor, () => {}), SYNC_MS).unref();
  }

  /** Throws `write_failed`, from then on. */
  append(entry: Dated): void {
    this.#file.append(entry);
    if (this.#file.fault) throw this.#file.fault;
  }

  close(): void {
    clearInterval(this.#timer);
    try {
      fdatasyncSync(this.#file.descriptor);
    } catch (error) {
      throw cannotWrite(this.#path, error);
    } finally {
      this.#file.close();
    }
  }
}
