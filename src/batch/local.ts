// Carries a batch out on this machine.

import { join } from "node:path";
import { ReinsError } from "../core/errors.ts";
import { after, deferred, onAbort } from "../support/waiting.ts";
import { buildEnvironment } from "../process/environment.ts";
import { realFolder } from "../session/plan/check-options.ts";
import { checkOptions } from "../sessions.ts";
import { safeName } from "./input/fields.ts";
import { gitWith } from "./git.ts";
import { runJob, withCap } from "./job.ts";
import type { BatchPlan, ReadJob } from "./plan.ts";
import { retryDelayMs } from "./job/retries.ts";
import type { Run } from "./run.ts";

export const USUAL_CONCURRENCY = 4;

/** Throws unless every job's folder and agent are there, and take the options. */
export async function checkLocally(plan: BatchPlan): Promise<void> {
  const { worktree, maxCostUsd, concurrency = USUAL_CONCURRENCY } = plan.options;
  const git = gitWith(buildEnvironment({}));
  const local = plan.jobs.filter(({ repo }) => repo === undefined);
  const folders = new Map(local.toReversed().map(({ cwd = "", at }) => [cwd, at]));
  const problems: string[] = [];
  for (const [cwd, at] of [...folders].reverse()) {
    if (realFolder(cwd) === undefined) problems.push(`${at}: ${cwd} is not a directory.`);
    else if (worktree) {
      const status = await git(cwd, "--no-optional-locks", "diff", "--name-only", "HEAD", "--").catch(() => undefined);
      if (status === undefined)
        problems.push(`${at}: ${cwd} is not in a git repository with a commit, which "worktree" needs.`);
      if (status) plan.warnings.push(`${cwd} has changes that are not committed. Its jobs begin without them.`);
    }
  }
  plan.refuse(problems);
  let mayWrite = false;
  await plan.checkEach(async ({ options }) => {
    mayWrite ||= /^(edit|allow-all)$/.test(options.permissions?.mode ?? "");
    await checkOptions(withCap(options, maxCostUsd));
  });
  if (mayWrite && !worktree && concurrency > 1 && folders.size < local.length)
    plan.warnings.push('Several jobs may edit one folder at the same time. Set "worktree" to give each its own.');
}

export async function runLocally(run: Run): Promise<void> {
  const { plan, ledger } = run;
  if (ledger.remote !== undefined)
    throw new ReinsError(
      "invalid_options",
      `The batch in ${run.state} is still at work on Temporal. Run it there again, to follow or stop it.`,
    );
  const { concurrency = USUAL_CONCURRENCY } = plan.options;
  const [stop, overspent] = [new AbortController(), new AbortController()];
  /** The jobs that wait, for each agent, with the next one last. */
  const queues = new Map<string, { job: ReadJob; place: number; attempts: number }[]>();
  for (const [place, job] of [...run.unfinished.entries()].reverse())
    (queues.get(job.agent) ?? queues.set(job.agent, []).get(job.agent))?.push({ job, place, attempts: 0 });
  let changed = deferred();
  let running = 0;
  const cancels = [plan.options.signal, run.broken].map((signal) =>
    onAbort(signal, () => [stop.abort(), changed.resolve()]),
  );

  async function attempt(job: ReadJob, place: number, attempts: number): Promise<void> {
    const { id, agent } = job;
    run.started(job);
    const task = plan.taskOf(job);
    const outcome = await runJob(
      { ...task, options: { ...task.options, env: { ...task.options.env, [run.mark]: "1" } } },
      {
        folder: join(run.state, "work", safeName(id)),
        branch: `reins/${ledger.name}/${safeName(id)}`,
        sessionId: ledger.job(id).sessionId,
        leftUsd: run.leftUsd,
        signal: stop.signal,
        overspent: overspent.signal,
        onSession: (sessionId) => run.note({ type: "session", job: id, sessionId }),
        onCost(costUsd) {
          run.note({ type: "cost", job: id, costUsd });
          if ((run.leftUsd ?? 0) < 0) overspent.abort();
        },
        onActivity: (activity) => run.tell({ type: "job_activity", id, activity }),
      },
    );
    const waitMs = retryDelayMs(outcome, attempts);
    run.ended(id, waitMs === undefined && outcome.error?.retryable ? { ...outcome, status: "failed" } : outcome);
    if (waitMs === undefined) return void (outcome.status === "interrupted" && run.stopAtCap());
    queues.get(agent)?.push({ job, place, attempts });
    const until = new Date(Math.max(Date.now() + waitMs, ledger.pauses.get(agent) ?? 0)).toISOString();
    run.note({ type: "pause", agent, until });
    run.tell({ type: "paused", agent, until });
  }

  const pauseMs = (agent: string): number => (ledger.pauses.get(agent) ?? 0) - Date.now();
  for (const agent of queues.keys())
    if (pauseMs(agent) > 0)
      run.tell({ type: "paused", agent, until: new Date(Date.now() + pauseMs(agent)).toISOString() });
  for (;;) {
    const waiting = [...queues].filter(([, queue]) => queue.length > 0);
    const goesOn = waiting.length > 0 && !stop.signal.aborted && ledger.stoppedBy === undefined && !run.stopAtCap();
    if (!goesOn && running === 0) break;
    const ready = waiting.flatMap(([agent, queue]) => (pauseMs(agent) > 0 ? [] : [queue]));
    const hasRoom = goesOn && running < concurrency;
    const next = hasRoom && ready.sort((a, b) => (a.at(-1)?.place ?? 0) - (b.at(-1)?.place ?? 0))[0]?.pop();
    if (next) {
      running++;
      void attempt(next.job, next.place, next.attempts + 1)
        .catch((error: unknown) => run.fail(error))
        .finally(() => [running--, changed.resolve()]);
      continue;
    }
    changed = deferred();
    const cancel = after(hasRoom ? Math.min(60_000, ...waiting.map(([agent]) => pauseMs(agent))) : undefined, () =>
      changed.resolve(),
    );
    await changed.promise;
    cancel();
  }
  for (const cancel of cancels) cancel();
}
