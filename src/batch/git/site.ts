// Makes a job's repository, and finds it again after any crash.

import { existsSync, readdirSync, statSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { removeFolder } from "../../process/remove-folder.ts";
import type { Git } from "./git.ts";
import { BLANK_NOTES, type Notes, readNotes, type Site, writeNotes } from "./notes.ts";
import type { Origin } from "./origins.ts";
import { declaredLinks } from "./submodules.ts";

/** The endings of the folders that hold no work: one that is being made or removed. */
export const UNFINISHED = /\.(making|cloning|removing)$/;

/** The name of a job's branch. Unless the job has had it before, a branch of that name is somebody else's. */
export interface Wanted {
  branch: string;
  isOwn: boolean;
}

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** A crash leaves either the whole folder, or one that is known to hold nothing. */
export async function discard(folder: string): Promise<void> {
  await removeFolder(`${folder}.removing`);
  if (existsSync(folder)) await rename(folder, `${folder}.removing`);
  await removeFolder(`${folder}.removing`);
}

async function firstNotes(git: Git, origin: Origin, { branch: wanted, isOwn }: Wanted): Promise<Notes> {
  let branch = wanted;
  for (let copy = 2; !isOwn && (await origin.tipOf(git, branch)); copy++) branch = `${wanted}-${copy}`;
  const kinds = origin.isRemote ? ["refs/remotes", "refs/tags"] : [];
  const [base, refs] = await Promise.all([
    origin.base(git),
    git.run("for-each-ref", "--format=%(objectname) %(refname)", ...kinds),
  ]);
  const tips = refs
    .split("\n")
    .flatMap((line) => (line === "" || line.endsWith(`/${branch}`) ? [] : line.split(" ", 1)));
  return { ...BLANK_NOTES, branch, base, given: [...new Set([base.commit, ...tips])] };
}

/** A repository beside the job's folder, on the job's branch. */
async function draft(folder: string, origin: Origin, wanted: Wanted): Promise<Site> {
  await removeFolder(`${folder}.making`);
  const git = await origin.make(`${folder}.making`);
  const notes = await firstNotes(git, origin, wanted);
  await git.run("symbolic-ref", "HEAD", `refs/heads/${notes.branch}`);
  return { git, notes };
}

async function makeNew(folder: string, origin: Origin, wanted: Wanted): Promise<Notes> {
  const site = await draft(folder, origin, wanted);
  const { git, notes } = site;
  await git.run("reset", "--quiet", "--hard", "--no-recurse-submodules", notes.base.commit);
  await origin.fillSubmodules(git);
  const filled = (await declaredLinks(git)).filter(([path]) => existsSync(join(git.folder, path, ".git")));
  writeNotes(site, { isReady: false, filled: Object.fromEntries(filled) });
  await discard(folder);
  await rename(git.folder, folder);
  return notes;
}

/** Release 0.1.0 gave a job a linked worktree. This is the folder that lists such a one in the user's repository. */
export async function worktreeEntry(git: Git): Promise<string | undefined> {
  const entry = isFolder(join(git.folder, ".git")) ? undefined : await git.ask("rev-parse", "--absolute-git-dir");
  return entry !== undefined && basename(dirname(entry)) === "worktrees" ? entry : undefined;
}

/** Takes a worktree off that list, and leaves its files. */
async function unlink(worktree: Git): Promise<void> {
  const entry = await worktreeEntry(worktree);
  if (entry !== undefined) await removeFolder(entry);
  await rm(join(worktree.folder, ".git"), { force: true });
}

/** Gives a repository to files that have none of their own, and changes none of the files. */
async function adopt(here: Git, origin: Origin, wanted: Wanted): Promise<Notes> {
  const site = await draft(here.folder, origin, { ...wanted, isOwn: true });
  const { git, notes } = site;
  const start = (await here.commitOf("HEAD")) ?? (await origin.tipOf(git, notes.branch)) ?? notes.base.commit;
  await git.run("reset", "--quiet", "--mixed", "--no-recurse-submodules", start);
  writeNotes(site);
  await unlink(here);
  await rename(join(git.folder, ".git"), join(here.folder, ".git"));
  await removeFolder(git.folder);
  return notes;
}

/** The repository in `git.folder`, with the work of earlier attempts. It is made if there is none. */
export async function openSite(git: Git, origin: Origin, wanted: Wanted): Promise<Site> {
  const { folder } = git;
  if (isFolder(join(folder, ".git"))) {
    const notes = readNotes(folder) ?? (await firstNotes(git, origin, { ...wanted, isOwn: true }));
    if (notes.isReady) return { git, notes };
  } else if (isFolder(folder) && readdirSync(folder).some((name) => name !== ".git")) {
    return { git, notes: await adopt(git, origin, wanted) };
  } else if (isFolder(folder)) {
    await unlink(git);
  }
  return { git, notes: await makeNew(folder, origin, wanted) };
}

/** Removes the locks of a git that was killed with its agent. No process of the job may be alive. */
export async function unlock({ git, notes }: Site): Promise<void> {
  for (const name of ["index", "HEAD", "ORIG_HEAD", "config", "packed-refs", `refs/heads/${notes.branch}`])
    await rm(join(git.folder, ".git", `${name}.lock`), { force: true }).catch(() => {});
}
