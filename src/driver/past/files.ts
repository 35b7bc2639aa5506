// For agents that keep a session as a file of JSON lines.
import { createReadStream, readdirSync, statSync } from "node:fs";
import { messageOf } from "../../support/errors.ts";
import { type JsonObject, parseObject } from "../../support/json.ts";
import { lines, MAX_FRAME_BYTES } from "../../wire/framing.ts";
import type { StoredSession, StorePlace } from "./store.ts";

const isAbsence = (error: unknown): boolean => (error as NodeJS.ErrnoException).code === "ENOENT";

/** Whether an id can be part of a path. */
export const isPlainId = (id: string): boolean => /^\w[\w.-]{0,199}$/.test(id);

/** The names in a folder. One that does not exist has none, and one that cannot be read throws. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (isAbsence(error)) return [];
    throw error;
  }
}

/** The records of a file from the byte `start`. A line that is no JSON object, as a half-written one, is passed over. */
export async function* recordsIn(
  path: string,
  { signal, warn }: Pick<StorePlace, "signal" | "warn">,
  start = 0,
): AsyncGenerator<JsonObject> {
  const ready: JsonObject[] = [];
  const splitter = lines.split({
    onText(line) {
      // A byte order mark, or the zeros that a crash can leave where a write was lost, may come first.
      const record = parseObject(line.startsWith("{") ? line : line.replace(/^[\uFEFF\0]+/, ""));
      if (record !== undefined) ready.push(record);
    },
    onTooLong: () => warn(`${path} has a record of more than ${MAX_FRAME_BYTES / 2 ** 20} MB, which was left out.`),
  });
  for await (const chunk of createReadStream(path, { start })) {
    signal.throwIfAborted();
    splitter.push(chunk);
    yield* ready.splice(0);
  }
  splitter.end();
  yield* ready;
}

export async function firstRecordIn(
  path: string,
  place: Pick<StorePlace, "signal" | "warn">,
): Promise<JsonObject | undefined> {
  for await (const record of recordsIn(path, place)) return record;
  return undefined;
}

/** Opening anything else, such as a pipe, could block. */
export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

export interface SessionFile {
  path: string;
  updatedAt: number;
  size: number;
}

/** Those of the paths that are files, the newest first. */
export function newestFirst(paths: readonly string[], { warn }: Pick<StorePlace, "warn">): SessionFile[] {
  const files = paths.flatMap((path) => {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? { path, updatedAt: stats.mtimeMs, size: stats.size } : [];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOTDIR") warn(`A session was left out: ${messageOf(error)}`);
      return [];
    }
  });
  return files.sort((a, b) => b.updatedAt - a.updatedAt);
}

/** Lists files that each hold a session. Only those that the caller gets to are opened. */
export async function* listFiles(
  paths: readonly string[],
  place: StorePlace,
  describe: (file: SessionFile) => Promise<Omit<StoredSession, "updatedAt"> | undefined>,
): AsyncGenerator<StoredSession> {
  for (const file of newestFirst(paths, place)) {
    const session = await describe(file).catch((error: unknown) => {
      place.signal.throwIfAborted();
      if (!isAbsence(error)) place.warn(`A session was left out: ${messageOf(error)}`);
    });
    if (session) yield { ...session, updatedAt: file.updatedAt };
  }
}

const END_BYTES = 64 * 1024;

/** The last records of a file, where agents repeat a session's name. */
export function lastRecordsIn({ path, size }: SessionFile, place: StorePlace): AsyncGenerator<JsonObject> {
  return recordsIn(path, place, Math.max(0, size - END_BYTES));
}
