import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, readdir, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type Checkout, copyRepository } from "./copy.ts";
import { type Git, GitError } from "./git.ts";
import { copySubmodules, declaredLinks } from "./submodules.ts";

/** Where a job's branch begins. `branch` is what a pull request is to be merged into. */
export interface Base {
  commit: string;
  branch: string | undefined;
}

/** The repository that a job's files come from, and that its branch goes to. */
export interface Origin {
  repo: string;
  /** The job's folder inside the repository. */
  inside: string;
  /** Whether giving it the branch is a push, which others see. */
  isRemote: boolean;
  /** Makes the job's repository, with no files yet. */
  make(folder: string): Promise<Git>;
  base(job: Git): Promise<Base>;
  fillSubmodules(job: Git): Promise<void>;
  /** Brings what the job's repository knows of this one up to date. */
  refresh(job: Git): Promise<void>;
  tipOf(job: Git, branch: string): Promise<string | undefined>;
  /** It only ever moves the branch forward. */
  receive(job: Git, branch: string): Promise<void>;
}

/** Has a push send the branch alone, whatever the user's settings say. */
export const BRANCH_ALONE: readonly string[] = ["--no-follow-tags", "--recurse-submodules=no"];

const lfsObjects = (gitFolder: string): string => join(gitFolder, "lfs", "objects");

/** Git LFS sends its objects from a hook, which may be off or missing. */
export async function pushLargeFiles(git: Git, gitFolder: string, remote: string, branch: string): Promise<void> {
  if (existsSync(lfsObjects(gitFolder))) await git.run("lfs", "push", "--", remote, branch);
}

/** The first of the names that the repository knows. */
async function baseAmong(git: Git, names: string[], repo: string): Promise<Base> {
  for (const name of names) {
    const commit = await git.commitOf(name);
    if (commit === undefined) continue;
    const full = await git.ask("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", name);
    return { commit, branch: /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(full ?? "")?.[1] };
  }
  throw new GitError(`${repo} has no branch, tag or commit called "${names.at(-1)}".`);
}

/** A checkout on this machine. A job does not see the branches whose names begin with `family`. */
export function checkoutOrigin(source: Checkout, base: string | undefined, family: string): Origin {
  const { git, inside, commonFolder } = source;
  const leftOut = `refs/heads/${family}`;
  return {
    repo: git.folder,
    inside,
    isRemote: false,
    make: (folder) => copyRepository(source, folder, leftOut),
    base: () => baseAmong(git, [base ?? "HEAD"], git.folder),
    fillSubmodules: (job) => copySubmodules(git, job, leftOut),
    refresh: async () => {},
    tipOf: (_job, branch) => git.commitOf(`refs/heads/${branch}`),
    async receive(job, branch) {
      const large = lfsObjects(join(job.folder, ".git"));
      if (existsSync(large)) await copyLargeFiles(large, lfsObjects(commonFolder));
      const plain = ["--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules"];
      await git.run("fetch", ...plain, "--", job.folder, `refs/heads/${branch}:refs/heads/${branch}`);
    },
  };
}

/** Each arrives whole or not at all, since a file's name is the only check on it. */
async function copyLargeFiles(from: string, to: string): Promise<void> {
  for (const name of await readdir(from, { recursive: true })) {
    const target = join(to, name);
    if (!/[\da-f]{64}$/.test(name) || existsSync(target)) continue;
    const draft = `${target}.${randomUUID()}`;
    await cp(join(from, name), draft);
    await rename(draft, target);
  }
}

/** A repository that is cloned, and pushed to. */
export function remoteOrigin(git: Git, repo: string, inside: string, base = "HEAD"): Origin {
  return {
    repo,
    inside,
    isRemote: true,
    async make(folder) {
      await mkdir(dirname(folder), { recursive: true });
      await git.at(dirname(folder)).run("clone", "--quiet", "--no-checkout", "--origin=origin", "--", repo, folder);
      return git.at(folder);
    },
    base: (job) => baseAmong(job, [`refs/remotes/origin/${base}`, base], repo),
    async fillSubmodules(job) {
      // One that cannot be had stays empty, which the job's warnings say.
      for (const [path] of await declaredLinks(job))
        await job.ask("--literal-pathspecs", "submodule", "update", "--quiet", "--init", "--recursive", "--", path);
    },
    refresh: async (job) => void (await job.run("fetch", "--quiet", "--no-recurse-submodules", "origin")),
    tipOf: (job, branch) => job.commitOf(`refs/remotes/origin/${branch}`),
    async receive(job, branch) {
      await pushLargeFiles(job, join(job.folder, ".git"), "origin", branch);
      await job.run("push", "--quiet", ...BRANCH_ALONE, "origin", `refs/heads/${branch}:refs/heads/${branch}`);
    },
  };
}
