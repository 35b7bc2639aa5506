// What a store holds. docs/formats.md describes it. Stored files depend on these shapes, so they only gain optional fields.
import type { Name } from "./git.ts";

export const FORMAT_VERSION = 1;

/** A file or link, by git's id for its content. A link has the mode 0. */
export interface Entry {
  id: string;
  mode: number;
}

/** The folder at one moment: a tree of git's, and what a tree cannot hold. */
export interface Snapshot {
  tree: string;
  /** A file has the mode that this gives it, unless `modes` has another. */
  umask: number;
  modes: [Name, number][];
  /** The folders that hold no recorded file. */
  folders: Name[];
  /** What was there and was not recorded. `identity` stays through a rename, and `stamp` changes with the content. */
  unrecorded: [Name, { identity: string; stamp: string }][];
  /** For each repository of the user's, its commit and branch. */
  heads: [Name, string][];
}

/** What makes the next snapshot quick. */
export interface Cache {
  snapshot: string;
  /** The file of git's index that matches it. */
  index: string;
  /** Files that were so new that a further change might not alter their times. */
  recent: Name[];
  /** For each repository of the user's: the state of its index, and the files that it tracks though they are ignored. */
  repositories: [Name, { stamp: string; tracked: Name[] }][];
}

export interface TurnRecord {
  turnId: string;
  sessionId: string;
  /** In milliseconds since 1970. */
  startedAt: number;
  endedAt?: number;
  owner: { pid: number; startedAt?: number | undefined };
  /** The names of two snapshots. A turn whose host was killed has no second. */
  before: string;
  after?: string;
  /** What changed too and cannot be put back, as it was found at the end. */
  unrecorded?: Name[];
  /** Another turn was running in the folder when this one began. */
  overlaps?: boolean;
  /** What no diff may show: `read` rules, and the places that give their paths a meaning. */
  hidden: { rules: string[]; home: string; addDirs: string[] };
  undo?: {
    state: "undoing" | "undone" | "redoing" | "redone";
    at: number;
    /** What the undo replaced, and the snapshots that hold it. */
    saved: [Name, Entry | null][];
    snapshots: string[];
    /** The state of which the agent has been told. */
    told?: string;
  };
}
