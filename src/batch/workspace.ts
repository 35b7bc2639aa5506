import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Git } from "./git.ts";

/** Where one job works. Opening it again finds the work of earlier attempts. */
export interface Workspace {
  cwd: string;
  /** Keeps what the attempt has done. */
  save?(message: string, completed: boolean): Promise<{ branch: string; diff: string }>;
}

export interface Site {
  folder: string;
  branch: string;
  git: Git;
}

const succeeds = (command: Promise<unknown>): Promise<boolean> =>
  command.then(
    () => true,
    () => false,
  );

/** git cannot add two worktrees to one repository at once. */
let adding: Promise<unknown> = Promise.resolve();

async function commitAll({ folder, git }: Site, message: string): Promise<void> {
  await git(folder, "add", "--all");
  if (await succeeds(git(folder, "diff", "--cached", "--quiet"))) return;
  const isKnown = await succeeds(git(folder, "var", "GIT_COMMITTER_IDENT"));
  const identity = isKnown ? [] : ["-c", "user.name=reins", "-c", "user.email=reins@localhost"];
  await git(folder, ...identity, "commit", "--quiet", "--no-verify", `--message=${message}`);
}

const diffSince = ({ folder, git }: Site, base: string): Promise<string> =>
  git(folder, "diff", "--no-color", "--no-ext-diff", "--no-textconv", `${base}...HEAD`, "--");

/** A worktree of the repository that holds `source`, from its last commit. It is never removed. */
export async function openWorktree(site: Site, source: string): Promise<Workspace> {
  const { folder, branch, git } = site;
  const [base = "", inside = ""] = (await git(source, "rev-parse", "HEAD", "--show-prefix")).split("\n");
  if (!existsSync(join(folder, ".git"))) {
    const isNew = !(await succeeds(git(source, "show-ref", "--verify", `refs/heads/${branch}`)));
    const target = isNew ? ["-b", branch, folder, base] : ["--force", folder, branch];
    const added = adding.then(() => git(source, "worktree", "add", "--quiet", "--no-checkout", ...target));
    adding = added.catch(() => {});
    await added;
  }
  // The slow part needs no turn. An index shows that it has been done.
  if (!existsSync(await git(folder, "rev-parse", "--path-format=absolute", "--git-path", "index")))
    await git(folder, "reset", "--quiet", "--hard");
  return {
    cwd: join(folder, inside),
    async save(message) {
      await commitAll(site, message);
      return { branch, diff: await diffSince(site, base) };
    },
  };
}

/** A clone whose branch is pushed back. It is removed once a completed job's work is safely there. */
export async function openClone(site: Site, repo: string, inside = ""): Promise<Workspace> {
  const { folder, branch, git } = site;
  const pushed = `refs/remotes/origin/${branch}`;
  if (existsSync(folder)) {
    await git(folder, "fetch", "--quiet", "origin");
  } else {
    const unfinished = `${folder}.cloning`;
    await rm(unfinished, { recursive: true, force: true });
    await mkdir(dirname(folder), { recursive: true });
    await git(dirname(folder), "clone", "--quiet", "--origin=origin", "--", repo, unfinished);
    await git(unfinished, "switch", "--quiet", "--no-track", "--force-create", branch);
    await rename(unfinished, folder);
  }
  // An attempt on another machine may have got further.
  if (await succeeds(git(folder, "show-ref", "--verify", pushed)))
    await git(folder, "merge", "--quiet", "--ff-only", pushed);
  return {
    cwd: join(folder, inside),
    async save(message, completed) {
      await commitAll(site, message);
      const diff = await diffSince(site, "origin/HEAD");
      if (completed || diff !== "")
        await git(folder, "push", "--quiet", "--no-verify", "origin", `HEAD:refs/heads/${branch}`);
      const holdsMore =
        (await git(folder, "rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags", "HEAD")) !== "";
      if (completed && !holdsMore) await rm(folder, { recursive: true, force: true });
      return { branch, diff };
    },
  };
}
