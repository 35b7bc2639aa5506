import { checkOptions } from "../../api/sessions.ts";
import type { SessionOptions } from "../../index.ts";
import { buildEnvironment } from "../../process/environment.ts";
import { say, type Words } from "../../support/problems.ts";
import { realFolder } from "../../support/real-folder.ts";
import { checkoutAround } from "../git/copy.ts";
import { Git } from "../git/git.ts";
import { withCap } from "../job/task.ts";
import type { BatchPlan } from "./plan.ts";

function mayWrite({ permissions: { mode = "ask", allow = [] } = {}, onPermission }: SessionOptions): boolean {
  return (
    allow.some((rule) => /^(edit|write|bash)/i.test(rule)) ||
    (mode === "ask" ? Boolean(onPermission) : mode !== "read-only")
  );
}

/** The top of the repository around a folder, or what is wrong with it. */
async function checkoutOf(cwd: string, plan: BatchPlan): Promise<string | { problem: Words }> {
  const { base } = plan.options;
  const { git } = (await checkoutAround(new Git(cwd, buildEnvironment({}))).catch(() => undefined)) ?? {};
  if (git === undefined || !(await git.commitOf("HEAD")))
    return { problem: say`${cwd} is not in a git repository with a commit, which {worktree} needs.` };
  if (base !== undefined && !(await git.commitOf(base)))
    return { problem: say`${git.folder} has no branch, tag or commit called "${base}". Check {base}.` };
  if (await git.run("--no-optional-locks", "status", "--porcelain", "--untracked-files=no"))
    plan.warnings.push(`${cwd} has changes that are not committed. Its jobs begin without them.`);
  return git.folder;
}

/** Throws unless every job's folder and agent are there, and take the options. It notes each job's checkout. */
export async function checkLocally(plan: BatchPlan): Promise<void> {
  const { worktree, maxCostUsd } = plan.options;
  const checkouts = new Map<string, string | { problem: Words } | undefined>();
  const problems: Words[] = [];
  let shared: string | undefined;
  for (const job of plan.jobs.filter(({ repo }) => repo === undefined)) {
    const { cwd = ".", at } = job;
    if (checkouts.has(cwd)) shared ??= cwd;
    else {
      const missing = realFolder(cwd) === undefined && { problem: `${cwd} is not a directory.` };
      const found = missing || (worktree ? await checkoutOf(cwd, plan) : undefined);
      checkouts.set(cwd, found);
      if (typeof found === "object") problems.push(say`${at}: ${found.problem}`);
    }
    const checkout = checkouts.get(cwd);
    if (typeof checkout === "string") job.checkout = checkout;
  }
  plan.refuse(problems);
  let writes = false;
  await plan.checkEach(async ({ options }) => {
    await checkOptions(withCap(options, maxCostUsd));
    writes ||= mayWrite(options);
  });
  if (writes && !worktree && shared !== undefined)
    plan.warnings.push(say`Several jobs may edit one folder, ${shared}. Set {worktree} to give each its own.`);
}
