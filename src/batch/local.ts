// Carries a batch out on this machine.

import { realpathSync } from "node:fs";
import { invalidOptions } from "../support/problems.ts";
import { after, deferred, onAbort } from "../support/waiting.ts";
import type { ReadJob } from "./input/read-job.ts";
import { runJob } from "./job/job.ts";
import { Limits } from "./job/limits.ts";
import { retryDelayMs } from "./job/retries.ts";
import type { Run } from "./run.ts";
import { jobFiles, jobFolder } from "./state/places.ts";

export const USUAL_CONCURRENCY = 4;

export async function runLocally(run: Run): Promise<void> {
  const { plan, ledger } = run;
  if (ledger.remote !== undefined)
    throw invalidOptions(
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
  const limits = new Limits();
  // The agents report real paths.
  const state = realpathSync(run.state);
  const cancels = [plan.options.signal, run.broken].map((signal) =>
    onAbort(signal, () => [stop.abort(), changed.resolve()]),
  );

  async function attempt(job: ReadJob, place: number, attempts: number): Promise<void> {
    const { id, agent } = job;
    const task = run.taskOf(job);
    run.started(job);
    const outcome = await runJob(
      { ...task, options: { ...task.options, env: { ...task.options.env, [run.mark]: "1" } } },
      {
        folder: jobFolder(state, id),
        files: jobFiles(state, id),
        wanted: run.branchOf(id),
        hasBegun: ledger.job(id).hasBegun ?? false,
        sessionId: ledger.job(id).sessionId,
        place: ledger.job(id).place,
        limits,
        leftUsd: run.leftUsd,
        signal: stop.signal,
        overspent: overspent.signal,
        onBranch: (branch) => branch === ledger.job(id).branch || run.note({ type: "branch", job: id, branch }),
        onSession: (session) => run.note({ type: "session", job: id, ...session }),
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
