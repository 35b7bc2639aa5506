import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { invalidOptions } from "../support/problems.ts";
import type { Cache, TurnRecord } from "./format.ts";
import { isRunning, Store } from "./store.ts";

const USUAL_MEGABYTES = 2048;
const MOST_TURNS = 200;
/** Turns go in tens, since each collection rewrites the store. */
const SPARE_TURNS = 10;
const ABANDONED_MS = 7 * 86_400_000;

export function mostStoreBytes(): number {
  const megabytes = Number(process.env.REINS_SNAPSHOTS_MB || USUAL_MEGABYTES);
  if (megabytes > 0) return megabytes * 2 ** 20;
  throw invalidOptions("REINS_SNAPSHOTS_MB must be a number of megabytes above 0. Correct it, or unset it.");
}

async function sizeOf(store: Store): Promise<number> {
  const counts = (await store.git()(["count-objects", "--verbose"])).toString();
  return [...counts.matchAll(/^size[\w-]*: (\d+)/gm)].reduce((sum, [, kilobytes]) => sum + Number(kilobytes) * 1024, 0);
}

/** Drops the oldest turns until the store is within its limits. The latest turn, and any that runs, stay. */
export async function keepWithinLimit(store: Store): Promise<void> {
  const lastUse = ({ startedAt, endedAt = startedAt, undo }: TurnRecord): number => Math.max(endedAt, undo?.at ?? 0);
  for (;;) {
    const isCrowded = store.list("turns").length > MOST_TURNS;
    if (!isCrowded && (await sizeOf(store)) <= mostStoreBytes()) return;
    const old = store
      .records()
      .sort((a, b) => lastUse(a) - lastUse(b))
      .slice(0, -1)
      .filter((one) => !isRunning(one));
    for (const { turnId } of old.slice(0, isCrowded ? SPARE_TURNS : Math.ceil(old.length / 4)))
      store.remove(`turns/${turnId}`);
    await collectGarbage(store);
    if (old.length === 0) return;
  }
}

/** Only here do the store's trees get refs, since only here does git remove anything. */
async function collectGarbage(store: Store): Promise<void> {
  const named = store.records().flatMap(({ before, after, undo }) => [before, after, ...(undo?.snapshots ?? [])]);
  const used = new Set([...named, store.read<Cache>("cache")?.snapshot]);
  const refs = join(store.path, "git", "refs");
  for (const name of readdirSync(refs)) rmSync(join(refs, name), { recursive: true });
  for (const name of store.list("snapshots")) {
    if (used.has(name)) writeFileSync(join(refs, name), `${store.snapshot(name).tree}\n`);
    else store.remove(`snapshots/${name}`);
  }
  await store.git()(["repack", "-a", "-d", "-q", "-n", "--window=0"]);
  await store.git()(["prune", "--expire=now"]);
}

/** Removes the stores of folders that are gone, such as a batch's, once they have not been used for a week. */
export function removeAbandonedStores(): void {
  for (const { folder, path } of Store.all()) {
    const usedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (!existsSync(folder) && Date.now() - usedAt > ABANDONED_MS) rmSync(path, { recursive: true, force: true });
  }
}
