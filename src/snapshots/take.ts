import { randomUUID } from "node:crypto";
import { existsSync, linkSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Cache, Snapshot } from "./format.ts";
import { asInput, fields, type Git, type Name, parentsOf } from "./git.ts";
import type { Store } from "./store.ts";
import { Survey } from "./survey.ts";
import { UserRepositories } from "./user-repositories.ts";

/** Git compares times by the second. */
const RECENT_MS = 2000;
const MOST_ATTEMPTS = 3;
const MANY_FILES = 500;

export const usualMode = (isExecutable: boolean, umask: number): number => (isExecutable ? 0o777 : 0o666) & ~umask;

/** Records the folder as it is now, and resolves with the snapshot's name. The store must be locked. */
export async function takeSnapshot(store: Store, signal?: AbortSignal): Promise<string> {
  // A file may vanish between being listed and being read.
  for (let attempt = 1; ; attempt++) {
    try {
      return await attemptSnapshot(store, signal);
    } catch (error) {
      if (attempt === MOST_ATTEMPTS || signal?.aborted) throw error;
    }
  }
}

async function attemptSnapshot(store: Store, signal: AbortSignal | undefined): Promise<string> {
  const startedAt = Date.now();
  const stored = store.read<Cache>("cache");
  const cache = stored && existsSync(join(store.path, stored.index)) ? stored : undefined;
  const last = cache && store.snapshot(cache.snapshot);
  // Git replaces an index and never writes into one. So a snapshot that is cut short leaves the last one as it was.
  const index = `index-${randomUUID()}`;
  if (cache) linkSync(join(store.path, cache.index), join(store.path, index));
  const plain = store.git(signal);
  const git: Git = (args, call) => plain(args, { ...call, env: { GIT_INDEX_FILE: join(store.path, index) } });

  const repositories = new UserRepositories(store, cache?.repositories ?? [], signal);
  const [dirty, others] = await Promise.all([
    git(["diff-files", "--name-only", "--ignore-submodules=none", "-z"]),
    git(["ls-files", "--others", "--directory", "-z"]),
    repositories.refresh(),
  ]);
  const survey = new Survey(store.folder, repositories);
  const changed = [...new Set([...fields(dirty), ...(cache?.recent ?? [])])];
  await survey.run(
    changed,
    fields(others).map((name) => name.replace(/\/$/, "")),
  );

  const { files, gone } = survey;
  // A recent file is entered afresh, since git would trust its times.
  const dropped = [...gone, ...(cache?.recent ?? []).filter((name) => files.has(name))];
  if (dropped.length > 0) await git(["update-index", "--force-remove", "-z", "--stdin"], { input: asInput(dropped) });
  const packing = files.size > MANY_FILES && (await packsInOne(git)) ? ["-c", "core.bigFileThreshold=0"] : [];
  if (files.size > 0)
    await git([...packing, "update-index", "--add", "--replace", "-z", "--stdin"], {
      input: asInput([...files.keys()]),
    });
  const tree = last && files.size + gone.length === 0 ? last.tree : (await git(["write-tree"])).toString().trim();

  const snapshot = store.keep({ tree, ...notesOn(survey, last), heads: [...repositories.heads].sort() });
  const recent = [...files].flatMap(([name, { ctimeMs }]) => (ctimeMs > startedAt - RECENT_MS ? name : []));
  store.write("cache", { snapshot, index, recent, repositories: [...repositories.known] } satisfies Cache, false);
  for (const name of readdirSync(store.path).filter((one) => one.startsWith("index-") && one !== index))
    rmSync(join(store.path, name), { force: true });
  return snapshot;
}

/** From 2.37 on, git writes all the "big" files of one command into one pack, which is quicker than a file for each. */
async function packsInOne(git: Git): Promise<boolean> {
  const version = /\d+\.\d+/.exec((await git(["version"])).toString())?.[0] ?? "0";
  return version.localeCompare("2.37", "en", { numeric: true }) >= 0;
}

function notesOn(
  { files, gone, folders, unrecorded }: Survey,
  last: Snapshot | undefined,
): Omit<Snapshot, "tree" | "heads"> {
  const umask = last?.umask ?? process.umask();
  const modes = new Map(last?.modes);
  for (const name of gone) modes.delete(name);
  for (const [name, stats] of [...files, ...folders]) {
    const mode = Number(stats.mode) & 0o7777;
    if (stats.isSymbolicLink() || mode === usualMode((mode & 0o100) !== 0, umask)) modes.delete(name);
    else modes.set(name, mode);
  }
  const filled = new Set<Name>([...files.keys()].flatMap(parentsOf));
  return {
    umask,
    modes: [...modes],
    folders: [...folders.keys()].filter((name) => !filled.has(name)).sort(),
    unrecorded: [...unrecorded],
  };
}
