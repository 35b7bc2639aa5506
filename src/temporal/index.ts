/**
 * Runs a batch on many machines, through Temporal.
 *
 * @packageDocumentation
 */

import { BatchPlan } from "../batch/input/plan.ts";
import { plannedJobs, Run } from "../batch/run.ts";
import type { Batch, Jobs, PlannedJob, RetryOptions } from "../core/entries/batch.ts";
import type { TemporalBatchOptions, TemporalTarget } from "../core/entries/temporal.ts";
import { optional, settingsFor } from "./connection.ts";
import { checkForTemporal } from "./pages.ts";

export type { TemporalBatchOptions, TemporalTarget, WorkerOptions } from "../core/entries/temporal.ts";
export { runWorker } from "./worker.ts";

async function prepare(plan: BatchPlan): Promise<(run: Run) => Promise<void>> {
  await checkForTemporal(plan);
  const settings = await settingsFor(plan.temporal as TemporalTarget);
  const { runRemotely } = await optional(import("./client.ts"));
  return (run) => runRemotely(run, settings);
}

/**
 * Like `runBatch` of `reins/batch`, but Temporal workers run the jobs. The jobs continue if this process dies, and the
 * same call reattaches to them. `signal` cancels the jobs.
 */
export async function runBatch(jobs: Jobs, { temporal, ...options }: TemporalBatchOptions): Promise<Batch> {
  const plan = new BatchPlan(jobs, options, { temporal });
  return Run.around(plan, await prepare(plan));
}

/** Like `retryBatch` of `reins/batch`, for a batch that ran on Temporal. The journal names the server. */
export async function retryBatch(options: RetryOptions = {}): Promise<Batch> {
  return (await import("../batch/after/retry.ts")).retry(options, { isTemporal: true, prepare });
}

/** Checks the jobs as {@link runBatch} does, and says what it would do with each. It reaches no server. */
export async function planBatch(jobs: Jobs, { temporal: _, ...options }: TemporalBatchOptions): Promise<PlannedJob[]> {
  const plan = new BatchPlan(jobs, options);
  await checkForTemporal(plan);
  return plannedJobs(plan);
}
