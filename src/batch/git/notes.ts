import { existsSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { invalidFile, readText } from "../../files/read-text.ts";
import { parseObject } from "../../support/json.ts";
import type { Git } from "./git.ts";
import type { Base } from "./origins.ts";

const FORMAT_VERSION = 1;
const MOST_MEGABYTES = 256;

/** What reins keeps in a job's repository between attempts. Paths are as {@link Git.entries} gives them. */
export interface Notes {
  branch: string;
  base: Base;
  /** The tips of the refs that the job was given. A commit that none of them reaches is the job's own. */
  given: string[];
  /** An agent may have worked here. */
  isReady: boolean;
  /** The tip of the branch in the origin, when it was last part of the job's. */
  seen?: string | undefined;
  /** The untracked files that the user's own lines have made, each with its size and time. */
  made: Record<string, string>;
  /** While such a line runs: the untracked files that are the agent's. */
  agents?: string[] | undefined;
  /** The submodules that reins has filled, each with its commit. */
  filled: Record<string, string>;
  /** The files that the agent has edited, and that git ignores. */
  ignored: string[];
}

/** For a repository of which nothing is known. */
export const BLANK_NOTES: Notes = {
  branch: "",
  base: { commit: "", branch: undefined },
  given: [],
  isReady: true,
  made: {},
  filled: {},
  ignored: [],
};

/** A job's repository. */
export interface Site {
  git: Git;
  notes: Notes;
}

const pathIn = (folder: string): string => join(folder, ".git", "reins.json");

export function readNotes(folder: string): Notes | undefined {
  const path = pathIn(folder);
  if (!existsSync(path)) return undefined;
  const notes = parseObject(readText(path, { mostMegabytes: MOST_MEGABYTES }));
  if (notes === undefined) throw invalidFile(path, " is damaged. Remove it.");
  if (notes.formatVersion !== FORMAT_VERSION) throw invalidFile(path, " is of a later release. Update reins.");
  return notes as unknown as Notes;
}

export function writeNotes({ git, notes }: Site, changes: Partial<Notes> = {}): void {
  const path = pathIn(git.folder);
  writeFileSync(`${path}.new`, JSON.stringify({ formatVersion: FORMAT_VERSION, ...Object.assign(notes, changes) }));
  renameSync(`${path}.new`, path);
}

/** The refs among `revisions` that hold commits of the job's own. Each commit is put down to one of them. */
export async function withOwnCommits({ git, notes }: Site, ...revisions: string[]): Promise<string[]> {
  const args = [
    "log",
    "--no-show-signature",
    "--ignore-missing",
    "--source",
    "--format=%S",
    "--stdin",
    ...revisions,
    "--",
  ];
  const names = await git.call(args, { input: notes.given.map((id) => `^${id}\n`).join(""), read: text });
  return [...new Set(names.split("\n").slice(0, -1))];
}
