import { accessSync, type BigIntStats, constants, readdirSync } from "node:fs";
import { setImmediate as yieldOnce } from "node:timers/promises";
import { ReinsError } from "../core/errors.ts";
import type { Snapshot } from "./format.ts";
import { diskPath, type Name, parentsOf, statAt, statWithin } from "./git.ts";
import { mostStoreBytes } from "./limit.ts";
import type { UserRepositories } from "./user-repositories.ts";

export const MOST_FILE_MEGABYTES = 16;
const MOST_NEW_FILES = 500_000;

export const identityOf = ({ ino, birthtimeNs }: BigIntStats): string => `${ino} ${birthtimeNs}`;

/** Sorts the paths that may have changed since the last snapshot by what is there now. */
export class Survey {
  /** To be recorded. */
  readonly files = new Map<Name, BigIntStats>();
  /** To be forgotten. */
  readonly gone: Name[] = [];
  readonly folders = new Map<Name, BigIntStats>();
  readonly unrecorded: Map<Name, Snapshot["unrecorded"][number][1]> = new Map();
  readonly #folder: string;
  readonly #repositories: UserRepositories;
  #bytes = 0;

  constructor(folder: string, repositories: UserRepositories) {
    this.#folder = folder;
    this.#repositories = repositories;
  }

  /** `changed` were recorded last time, and stay so even if a rule now ignores them. `fresh` were not. */
  async run(changed: readonly Name[], fresh: readonly Name[]): Promise<void> {
    let level = new Set(fresh);
    for (const [index, name] of changed.entries()) {
      if (index % 2000 === 1999) await yieldOnce();
      const stats = statWithin(this.#folder, name);
      if (stats?.isDirectory()) level.add(name);
      else if (stats !== undefined) this.#file(name, stats);
      if (!this.files.has(name)) this.gone.push(name);
    }
    // A folder that has lost its last file is no longer in the tree.
    for (const name of new Set(this.gone.flatMap(parentsOf))) {
      const stats = statWithin(this.#folder, name);
      if (stats?.isDirectory()) this.folders.set(name, stats);
    }
    while (level.size > 0) level = new Set(await this.#visit([...level]));
    for (const name of this.#repositories.known.keys()) {
      const stats = statWithin(this.#folder, name === "" ? ".git" : `${name}/.git`);
      if (stats !== undefined)
        this.unrecorded.set(name === "" ? ".git" : `${name}/.git`, { identity: identityOf(stats), stamp: "" });
    }
  }

  /** Resolves with the entries of those that are folders. */
  async #visit(names: readonly Name[]): Promise<Name[]> {
    const ignored = await this.#repositories.ignored(names);
    const next: Name[][] = [];
    for (const [index, name] of names.entries()) {
      if (index % 2000 === 1999) await yieldOnce();
      const stats = statAt(this.#folder, name);
      if (stats === undefined) continue;
      // Git cannot hold these two names.
      const isRefused = /(^|\/)\.git$/i.test(name) || (stats.isSymbolicLink() && /(^|\/)\.gitmodules$/i.test(name));
      if (isRefused || (ignored.has(name) && !this.#repositories.tracks(name))) this.#leaveOut(name, stats);
      else if (stats.isDirectory()) next.push(await this.#entriesOf(name, stats));
      else this.#file(name, stats);
    }
    return next.flat();
  }

  async #entriesOf(name: Name, stats: BigIntStats): Promise<Name[]> {
    if (!this.#may(name, constants.R_OK | constants.X_OK)) return this.#leaveOut(name, stats);
    this.folders.set(name, stats);
    const entries = readdirSync(diskPath(this.#folder, name), "latin1");
    if (entries.includes(".git")) await this.#repositories.add(name);
    return entries.flatMap((entry) => (entry === ".git" ? [] : `${name}/${entry}`));
  }

  #file(name: Name, stats: BigIntStats): void {
    const fits = stats.isFile() && stats.size <= MOST_FILE_MEGABYTES * 2 ** 20 && this.#may(name, constants.R_OK);
    if (!fits && !stats.isSymbolicLink()) return void this.#leaveOut(name, stats);
    this.files.set(name, stats);
    this.#bytes += Number(stats.size);
    if (this.#bytes <= mostStoreBytes() && this.files.size <= MOST_NEW_FILES) return;
    const limits = `${mostStoreBytes() / 2 ** 20} MB or ${MOST_NEW_FILES} files`;
    throw new ReinsError(
      "snapshot_failed",
      `${this.#folder} has more than ${limits} to record. List what is generated in .gitignore, or raise REINS_SNAPSHOTS_MB.`,
    );
  }

  #leaveOut(name: Name, stats: BigIntStats): [] {
    this.unrecorded.set(name, { identity: identityOf(stats), stamp: `${stats.size} ${stats.mtimeNs}` });
    return [];
  }

  #may(name: Name, how: number): boolean {
    try {
      accessSync(diskPath(this.#folder, name), how);
      return true;
    } catch {
      return false;
    }
  }
}
