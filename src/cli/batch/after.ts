// The commands that follow a run: push and clean.

import { type CleanedJob, cleanBatch, type PushedJob, pushBatch } from "../../batch/index.ts";
import { EXIT } from "../exit-codes.ts";
import type { BatchFlags } from "../input/flags.ts";
import { report } from "../report.ts";
import type { Output } from "../terminal/output.ts";
import { shortPath } from "../terminal/wording.ts";
import { stoppable } from "./run.ts";

const STOPPING = "Stopping after this job.";

function pushLine(
  { id, status, message, branch, remote, repo, pullRequest }: PushedJob,
  out: Output,
  dryRun = false,
): string {
  const words = { pushed: dryRun ? "would push" : "pushed", up_to_date: "up to date", failed: "failed" }[status];
  const opened = pullRequest?.isNew
    ? dryRun
      ? "would open a pull request"
      : `opened ${pullRequest.url}`
    : pullRequest?.url;
  const cells = [message ?? `${branch} → ${remote ?? repo}`, ...(opened ? [opened] : [])];
  return [
    out.paint(words, status === "failed" ? "red" : "green"),
    out.paint(id, "bold"),
    ...cells.map((cell) => out.paint(cell)),
  ].join("  ");
}

export function push(flags: BatchFlags & { pr?: boolean; draft?: boolean; remote?: string }): Promise<number> {
  return report(flags, async ({ out, err }) => {
    const { state, agent, remote, draft, dryRun } = flags;
    const jobs = await pushBatch({
      ...{ state, agent, remote, draft, dryRun },
      pullRequests: flags.pr,
      signal: stoppable(() => err.line(STOPPING)),
      onJob: (job) => (flags.json ? out.json(job) : out.line(pushLine(job, out, dryRun))),
    });
    if (jobs.length === 0) err.line("No completed job has a branch with changes, so there is nothing to push.");
    return jobs.some(({ status }) => status === "failed") ? EXIT.failed : EXIT.completed;
  });
}

export function clean(flags: BatchFlags): Promise<number> {
  return report(flags, async ({ out, err }) => {
    const { state, dryRun } = flags;
    const line = ({ id, status, folder, message }: CleanedJob): string =>
      status === "kept"
        ? `${out.paint("kept", "yellow")}  ${out.paint(id, "bold")}  ${out.paint(`${shortPath(folder, process.cwd())}: ${message}`)}`
        : `${out.paint(dryRun ? "would remove" : "removed", "green")}  ${out.paint(id, "bold")}`;
    const jobs = await cleanBatch({
      ...{ state, dryRun },
      signal: stoppable(() => err.line(STOPPING)),
      onJob: (job) => (flags.json ? out.json(job) : out.line(line(job))),
    });
    if (jobs.length === 0) err.line("The batch has no folders to remove.");
    return EXIT.completed;
  });
}
