// The map from threads to sessions: one file for each thread, so that no write can harm another thread.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { readJsonFile } from "../../files/read-json.ts";
import { invalidFile } from "../../files/read-text.ts";
import { asReinsError } from "../../support/errors.ts";
import { num, obj } from "../../support/json.ts";
import { refuseFile } from "../../support/problems.ts";
import { name, problemsWith } from "../../support/schema.ts";
import { writeFileAtomic } from "../../vendored/write-file-atomic.ts";

const FORMAT_VERSION = 1;

const recordSchema = z.looseObject({
  formatVersion: z.literal(FORMAT_VERSION),
  owner: z.string(),
  threadId: z.string(),
  /** The latest runs, so that a repeated request never repeats a turn. */
  runIds: z.array(z.string()),
  /** The last of the user's messages that went to the agent. */
  messageId: z.string().optional(),
  session: z.looseObject({ agent: name, id: name, cwd: name }).optional(),
});

export type ThreadRecord = z.output<typeof recordSchema>;

/** A name for something of one owner's. It is safe as a file's name. */
export function keyOf(owner: string, id: string): string {
  return createHash("sha256")
    .update(JSON.stringify([owner, id]))
    .digest("hex");
}

const pathOf = (state: string, owner: string, threadId: string): string =>
  join(state, "threads", `${keyOf(owner, threadId)}.json`);

/** The stored record, or that of a new thread. */
export function readThread(state: string, owner: string, threadId: string): ThreadRecord {
  const path = pathOf(state, owner, threadId);
  if (!existsSync(path)) return { formatVersion: FORMAT_VERSION, owner, threadId, runIds: [] };
  const stored = readJsonFile(path);
  const version = num(obj(stored).formatVersion) ?? 0;
  if (version > FORMAT_VERSION) throw invalidFile(path, ` has format ${version}, which is newer. Update reins.`);
  refuseFile(path, problemsWith(recordSchema, stored));
  const record = recordSchema.parse(stored);
  if (record.owner !== owner || record.threadId !== threadId)
    throw invalidFile(path, " belongs to another thread. Give the file its old name back, or remove it.");
  return record;
}

/** Writes of one thread reach the disk in the order of the calls. */
export async function writeThread(state: string, record: ThreadRecord): Promise<void> {
  const path = pathOf(state, record.owner, record.threadId);
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    await writeFileAtomic(path, `${JSON.stringify(record, null, 2)}\n`, { mode: 0o600 });
  } catch (error) {
    throw asReinsError(error, "write_failed", "The thread could not be saved");
  }
}
