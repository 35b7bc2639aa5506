import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { hasChanges } from "./by-products.ts";
import { type Site, withOwnCommits } from "./notes.ts";
import { linksIn } from "./submodules.ts";

/** Commits that a remote or the user's repository has are safe. */
const ELSEWHERE = ["--not", "--remotes", "--alternate-refs"];

const isFilled = (folder: string): boolean => existsSync(folder) && readdirSync(folder).length > 0;

async function inSubmodules({ git, notes }: Site): Promise<string[]> {
  const found: string[] = [];
  for (const [path] of await linksIn(git)) {
    const [inner, commit] = [git.at(join(git.folder, path)), notes.filled[path]];
    if (!isFilled(inner.folder)) continue;
    // git is not run in a repository that the agent has made, whose settings could name a program.
    const changes = commit && (await inner.ask("status", "--porcelain", "--ignore-submodules=none"));
    const commits = commit && (await inner.ask("rev-list", "--max-count=1", "--all", ...ELSEWHERE, commit));
    if (changes !== "" || commits !== "") found.push(`the changes inside ${path}, which is another repository`);
  }
  return found;
}

/** The work of which a job's folder holds the only copy, each kind in a few words. A linked worktree has no refs of its own. */
export async function leftovers(site: Site, isLinked = false): Promise<string[]> {
  const { git, notes } = site;
  const [isChanged, refs, inner] = await Promise.all([
    hasChanges(site),
    withOwnCommits(site, ...(isLinked ? ["HEAD", "--not", "--branches"] : ["--all", ...ELSEWHERE])),
    inSubmodules(site),
  ]);
  return [
    ...(isChanged ? ["changes that are not committed"] : []),
    ...refs.map((ref) => (ref === "refs/stash" ? "a stash" : `commits on ${ref.replace(/^refs\/\w+\//, "")}`)),
    ...(isFilled(join(git.folder, ".git", "worktrees")) ? ["a worktree that the agent added"] : []),
    ...inner,
    ...notes.ignored.flatMap((path) => (existsSync(join(git.folder, path)) ? `${path}, which git ignores` : [])),
  ];
}
