// Brings a job's work onto its branch, whatever the agent has done with git.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { byProducts, hasChanges } from "./by-products.ts";
import { bytesOf, type Git } from "./git.ts";
import { type Site, withOwnCommits } from "./notes.ts";

const CHECK_OUT = ["checkout", "--quiet", "--no-recurse-submodules"];

async function identity(git: Git): Promise<string[]> {
  return (await git.holds("var", "GIT_COMMITTER_IDENT"))
    ? []
    : ["-c", "user.name=reins", "-c", "user.email=reins@localhost"];
}

export const contains = (git: Git, commit: string): Promise<boolean> =>
  git.holds("merge-base", "--is-ancestor", commit, "HEAD");

export async function commitAll(site: Site, message: string): Promise<void> {
  const { git } = site;
  await git.run("add", "--all", ...(existsSync(join(git.folder, ".git/info/sparse-checkout")) ? ["--sparse"] : []));
  const made = byProducts(site).map((path) => `${path.replace(/\/$/, "")}\0`);
  if (made.length > 0)
    await git.call(["update-index", "--force-remove", "-z", "--stdin"], { input: bytesOf(made.join("")), read: text });
  if (await git.holds("diff", "--cached", "--quiet", "--no-ext-diff", "--ignore-submodules=dirty")) return;
  const commit = [...(await identity(git)), "commit", "--quiet", "--cleanup=whitespace", "--file=-"];
  await git.call(commit, { input: message, read: text });
}

/** Throws, with nothing changed, if there is a conflict. */
export async function merge(git: Git, commit: string, ...flags: string[]): Promise<void> {
  const plain = ["--quiet", "--ff", "--no-edit", "--no-verify-signatures", "--allow-unrelated-histories"];
  await git.run(...(await identity(git)), "merge", ...plain, ...flags, commit).catch(async (error: unknown) => {
    await git.ask("merge", "--abort");
    throw error;
  });
}

/** Makes the place where the agent has ended the job's branch. What the branch had besides is merged in. */
async function followHead(site: Site, message: string): Promise<void> {
  const { git, notes } = site;
  const ref = `refs/heads/${notes.branch}`;
  const [tip, head] = [await git.commitOf(ref), await git.commitOf("HEAD")];
  const isOwn = async (commit: string): Promise<boolean> => (await withOwnCommits(site, commit)).length > 0;
  // The agent has only looked at another branch.
  if (tip && head && !(await isOwn(head)) && !(await hasChanges(site)))
    return void (await git.run(...CHECK_OUT, "--force", notes.branch, "--"));
  const isLeft = tip && head && !(await contains(git, tip)) && (await isOwn(tip));
  const keeper = `refs/heads/left-behind-${tip?.slice(0, 7)}`;
  if (isLeft) await git.run("update-ref", keeper, tip);
  if (head ?? !tip) await git.run("update-ref", ref, head ?? notes.base.commit);
  await git.run("symbolic-ref", "HEAD", ref);
  if (!isLeft) return;
  await commitAll(site, message);
  // After a conflict the commits stay on the other branch, which the job's warnings name.
  await merge(git, tip).catch(() => {});
}

/** Puts HEAD on the job's branch, with the agent's work. `opened` is the commit at which the attempt began. */
export async function settle(site: Site, opened: string, message: string): Promise<void> {
  const { git, notes } = site;
  if ((await git.ask("symbolic-ref", "--quiet", "HEAD")) !== `refs/heads/${notes.branch}`)
    await followHead(site, message);
  if ((await git.commitOf("HEAD")) !== opened) return;
  // The agent may have committed on a branch of its own, and come back.
  const others = await withOwnCommits(site, "--glob=refs/heads", `^${opened}`);
  const tips = others.length === 0 ? "" : await git.run("merge-base", "--independent", ...others);
  if (/^\w+$/.test(tips) && !(await hasChanges(site))) await merge(git, tips).catch(() => {});
}
