// The files are read, and not the app server: that writes to its databases, and leaves out plans and denied calls.
import { basename, join, resolve } from "node:path";
import type { SessionStore, StoredItem, StorePlace } from "../../../driver/contract.ts";
import { firstRecordIn, isFile, listFiles, namesIn, recordsIn } from "../../../driver/past/files.ts";
import { withSubagents } from "../../../driver/past/subagents.ts";
import { isObject, type JsonObject, num, obj, str } from "../../../support/json.ts";
import { Rollout, typedIn } from "./rollout.ts";

/** A thread that was reverted goes on in a new file, which has an id of its own (seen in 0.177.3). */
const FILE_NAME = /^rollout-[\dT-]{19}-([\w-]{36})(?:_([\w-]{36}))?\.jsonl(\.zst)?$/;

const homeOf = ({ env, home, cwd }: StorePlace): string => resolve(cwd, env.CODEX_HOME || join(home, ".codex"));

/** The rollout files of a store. */
class Files {
  /** Each thread's current file. */
  readonly threads = new Map<string, string>();
  readonly #rollouts = new Map<unknown, string>();
  readonly #place: StorePlace;

  constructor(place: StorePlace) {
    this.#place = place;
  }

  /** Adds a folder, which has its files by year, month and day. */
  scan(folder: string): this {
    for (const name of namesIn(folder).sort()) {
      const [, thread, rollout = thread] = FILE_NAME.exec(name) ?? [];
      if (/^\d+$/.test(name)) this.scan(join(folder, name));
      if (thread === undefined) continue;
      this.threads.set(thread, join(folder, name));
      this.#rollouts.set(rollout, join(folder, name));
    }
    return this;
  }

  async metaOf(path: string): Promise<JsonObject> {
    if (path.endsWith(".zst")) throw new Error(`${path} is compressed. reins cannot read such a file.`);
    return obj((await firstRecordIn(path, this.#place))?.payload);
  }

  /** A fork holds only what it adds, and names the part of another file that comes first. */
  async *records(path: string, end = Number.POSITIVE_INFINITY, later: string[] = []): AsyncGenerator<JsonObject> {
    const { thread_id: id, end_ordinal_exclusive: baseEnd } = obj((await this.metaOf(path)).history_base);
    const base = this.#rollouts.get(id);
    if (base !== undefined && base !== path && !later.includes(base))
      yield* this.records(base, Math.min(end, num(baseEnd) ?? end), [...later, path]);
    else if (id !== undefined) this.#place.warn(`The start of ${basename(path)} is in a file that is gone.`);
    for await (const record of recordsIn(path, this.#place)) {
      if ((num(record.ordinal) ?? 0) >= end) return;
      yield record;
    }
  }

  /** `reading` holds the threads that have been read already. */
  async items(id: string, reading: Set<string>, inherited?: ReadonlySet<unknown>): Promise<StoredItem[]> {
    const path = this.threads.get(id);
    if (path === undefined || reading.has(id) || !isFile(path)) return [];
    reading.add(id);
    const rollout = new Rollout(inherited);
    for await (const record of this.records(path)) rollout.take(record);
    rollout.end();
    const turnIds = new Set([...(inherited ?? []), ...rollout.turnIds]);
    return withSubagents(rollout.items, (callId) => this.items(rollout.children.get(callId) ?? "", reading, turnIds));
  }
}

async function namesOfThreads(place: StorePlace): Promise<Map<unknown, string | undefined>> {
  const [path, names] = [join(homeOf(place), "session_index.jsonl"), new Map<unknown, string | undefined>()];
  if (isFile(path)) for await (const { id, thread_name } of recordsIn(path, place)) names.set(id, str(thread_name));
  return names;
}

export const sessions: SessionStore = {
  async *list(place) {
    const files = new Files(place).scan(join(homeOf(place), "sessions"));
    const paths = [...files.threads.values()];
    files.scan(join(homeOf(place), "archived_sessions"));
    const names = await namesOfThreads(place);
    yield* listFiles(paths, place, async ({ path }) => {
      const { id, cwd, source } = await files.metaOf(path);
      const isHelper = isObject(source) && ("subagent" in source || "internal" in source);
      if (typeof id !== "string" || cwd !== place.cwd || isHelper) return undefined;
      for await (const record of files.records(path)) {
        const firstPrompt = typedIn(record);
        if (firstPrompt !== undefined) return { id, name: names.get(id), firstPrompt };
      }
      return undefined;
    });
  },
  async read(place, id) {
    const files = new Files(place).scan(join(homeOf(place), "archived_sessions")).scan(join(homeOf(place), "sessions"));
    const path = files.threads.get(id);
    if (path === undefined || !isFile(path)) return undefined;
    return { cwd: str((await files.metaOf(path)).cwd), items: await files.items(id, new Set()) };
  },
};
