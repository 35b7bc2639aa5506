import { text } from "node:stream/consumers";
import type { Checkout } from "../git/copy.ts";
import { type Git, GitError } from "../git/git.ts";
import { BRANCH_ALONE, pushLargeFiles } from "../git/origins.ts";
import { isAddress } from "../git/settings.ts";

/** The remote that `git push` would take on the branch where the job began. */
export async function remoteOf(git: Git, base: string | undefined, given: string | undefined): Promise<string> {
  const remotes = (await git.run("remote")).split("\n").filter(Boolean);
  const keys = [`branch.${base}.pushRemote`, "remote.pushDefault", `branch.${base}.remote`];
  const usual = await Promise.all(keys.map((key) => git.ask("config", "--get", key)));
  const candidates =
    given === undefined ? [...usual, "origin", remotes.length === 1 ? remotes[0] : undefined] : [given];
  const found = candidates.find((name) => name !== undefined && remotes.includes(name));
  if (found !== undefined) return found;
  const cure = remotes.length === 0 ? "Add one." : `Name one of: ${remotes.join(", ")}.`;
  throw new GitError(
    `${git.folder} has no remote ${given === undefined ? "to push to" : `called "${given}"`}. ${cure}`,
  );
}

/** A remote's address for a forge, without a login. A rewriting rule may hide that address, or give it. */
export async function addressOf(git: Git, remote: string): Promise<string> {
  const rewritten = await git.run("remote", "get-url", "--push", "--", remote);
  const isOnNetwork = isAddress(rewritten) && !rewritten.startsWith("file:");
  const address = isOnNetwork ? rewritten : ((await git.ask("config", "--get", `remote.${remote}.url`)) ?? rewritten);
  return address.replace(/^(https?:\/\/)[^/]*@/, "$1");
}

/** Pushes a branch, never by force, and resolves with whether the remote lacked any of it. The user's hooks run. */
export async function pushBranch(
  { git, commonFolder }: Checkout,
  remote: string,
  branch: string,
  dryRun: boolean,
): Promise<boolean> {
  if (!dryRun) await pushLargeFiles(git, commonFolder, remote, branch);
  const flags = ["--porcelain", ...BRANCH_ALONE, ...(dryRun ? ["--dry-run"] : [])];
  let report = "";
  await git
    .call(["push", ...flags, "--", remote, `refs/heads/${branch}:refs/heads/${branch}`], {
      withHooks: !dryRun,
      read: async (output) => (report = await text(output)),
    })
    .catch((error: unknown) => {
      if (!/^!\t.*\[rejected\]/m.test(report)) throw error;
      throw new GitError(
        `${branch} on ${remote} has commits that the job's lacks, so it was left alone. Merge them in ${git.folder}.`,
      );
    });
  return !/^=\t/m.test(report);
}
