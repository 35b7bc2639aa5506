import { type Dirent, readdirSync, type Stats, statSync } from "node:fs";
import { sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { PathPattern } from "./path-pattern.ts";

/** More entries than this are not looked through. */
const MOST_ENTRIES = 500_000;
/** How many entries are listed before other work gets its turn. */
const ENTRIES_AT_ONCE = 2000;
/** Two changes this close can leave one timestamp: the kernel's clock ticks slowly, and some disks keep whole seconds. */
const TICK_MS = 50;
const COARSE_TICK_MS = 2500;

interface Listing {
  ino: number;
  /** The folder's time of change, which no program can set back. Absent while a further change could share it. */
  ctimeMs: number | undefined;
  size: number;
  matches: string[];
  /** The folders in it that could hold more. */
  folders: string[];
}

/**
 * Finds the existing paths that some patterns match. It remembers each folder's listing, and lists a folder again
 * only when its time of change has moved, so a later call costs one `stat` for each folder.
 */
export class MatchIndex {
  readonly #patterns: readonly PathPattern[];
  readonly #listings = new Map<string, Listing>();

  constructor(patterns: readonly PathPattern[]) {
    this.#patterns = patterns;
  }

  /** The matches below a folder. A folder that matches is not entered, and links are not followed. */
  async below(start: string): Promise<string[]> {
    const found: string[] = [];
    const folders = this.#mayMatchBelow(start) ? [start] : [];
    let [entries, listed] = [0, 0];
    for (const folder of folders) {
      const stats = statsOf(folder);
      if (!stats?.isDirectory()) continue;
      let listing = this.#listings.get(folder);
      if (listing?.ctimeMs !== stats.ctimeMs || listing.ino !== stats.ino) {
        listing = this.#list(folder, stats);
        listed += listing.size;
      }
      entries += listing.size;
      if (entries > MOST_ENTRIES) throw new Error(`${start} is too large to check against the deny rules`);
      for (const path of listing.matches) found.push(path);
      for (const path of listing.folders) folders.push(path);
      if (listed > ENTRIES_AT_ONCE) listed = await setImmediate(0);
    }
    return found;
  }

  #list(folder: string, { ino, ctimeMs }: Stats): Listing {
    const isSettled = Date.now() - ctimeMs > (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : TICK_MS);
    const entries = entriesOf(folder);
    const trusted = isSettled && entries !== undefined ? ctimeMs : undefined;
    const listing: Listing = { ino, ctimeMs: trusted, size: entries?.length ?? 0, matches: [], folders: [] };
    for (const entry of entries ?? []) {
      const path = (folder.endsWith(sep) ? folder : folder + sep) + entry.name;
      if (this.#patterns.some((pattern) => pattern.matches(path))) listing.matches.push(path);
      else if (entry.isDirectory() && this.#mayMatchBelow(path)) listing.folders.push(path);
    }
    const kept = new Set(listing.folders);
    for (const gone of this.#listings.get(folder)?.folders ?? []) if (!kept.has(gone)) this.#forget(gone);
    this.#listings.set(folder, listing);
    return listing;
  }

  #forget(folder: string): void {
    for (const inner of this.#listings.get(folder)?.folders ?? []) this.#forget(inner);
    this.#listings.delete(folder);
  }

  #mayMatchBelow(folder: string): boolean {
    return this.#patterns.some((pattern) => pattern.mayMatchBelow(folder));
  }
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Nothing for a folder that the agent could not list either. Any other failure must not pass for an empty folder. */
function entriesOf(folder: string): Dirent[] | undefined {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (/^(EACCES|EPERM|ENOENT|ENOTDIR)$/.test((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
