// The untracked files that `setup` and `verify` make are not the job's work, unless the agent changes them afterwards.

import { lstatSync } from "node:fs";
import { bytesOf } from "./git.ts";
import { type Site, writeNotes } from "./notes.ts";

function stampOf({ git }: Site, entry: string): string {
  try {
    const { size, mtimeMs } = lstatSync(Buffer.concat([Buffer.from(`${git.folder}/`), bytesOf(entry)]));
    return `${size} ${mtimeMs}`;
  } catch {
    return "gone";
  }
}

const untracked = ({ git }: Site): Promise<string[]> => git.entries("ls-files", "--others", "--exclude-standard", "-z");

/** The by-products that are still as they were made. */
export function byProducts(site: Site): string[] {
  return Object.entries(site.notes.made).flatMap(([path, stamp]) => (stampOf(site, path) === stamp ? path : []));
}

/** Notes what a line has made, also one during which the runner died. */
export async function noteByProducts(site: Site): Promise<void> {
  const { agents, made } = site.notes;
  if (agents === undefined) return;
  const theirs = new Set(agents);
  const paths = [...Object.keys(made), ...(await untracked(site)).filter((path) => !theirs.has(path))];
  writeNotes(site, { agents: undefined, made: Object.fromEntries(paths.map((path) => [path, stampOf(site, path)])) });
}

/** Runs a line of the user's. */
export async function aside<Value>(site: Site, line: () => Promise<Value>): Promise<Value> {
  const known = new Set(byProducts(site));
  const agents = (await untracked(site)).filter((path) => !known.has(path));
  writeNotes(site, { agents, made: Object.fromEntries([...known].map((path) => [path, ""])) });
  try {
    return await line();
  } finally {
    await noteByProducts(site);
  }
}

/** Whether any file differs from HEAD, by-products and the insides of submodules apart. */
export async function hasChanges(site: Site): Promise<boolean> {
  const made = new Set(byProducts(site));
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"];
  return (await site.git.entries("status", ...flags)).some((entry) => !made.has(entry.slice(3)));
}
