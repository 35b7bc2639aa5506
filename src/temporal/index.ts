/**
 * Runs a batch on many machines, through Temporal.
 *
 * @packageDocumentation
 */
import type { Batch, BatchOptions, Jobs, PlannedJob } from "../batch/api.ts";
import { BatchPlan } from "../batch/plan.ts";
import { plannedJobs, Run } from "../batch/run.ts";
import { optional, settingsFor, type TemporalTarget } from "./connection.ts";
import { checkForTemporal } from "./pages.ts";

export type { TemporalTarget } from "./connection.ts";
export { runWorker, type WorkerOptions } from "./worker.ts";

/** A batch's options, without those that belong to a worker. `concurrency` counts the jobs on all workers together. */
export interface TemporalBatchOptions extends BatchOptions {
  temporal: TemporalTarget;
}

/**
 * Like `runBatch` of `reins/batch`, but workers run the jobs. They go on if this process dies, and the same call then
 * follows them again. The signal cancels them.
 */
export async function runBatch(jobs: Jobs, { temporal, ...options }: TemporalBatchOptions): Promise<Batch> {
  const plan = new BatchPlan(jobs, options);
  await checkForTemporal(plan);
  const settings = await settingsFor(temporal);
  const { runRemotely } = await optional(import("./client.ts"));
  return Run.around(plan, (run) => runRemotely(run, settings));
}

/** Checks the jobs as {@link runBatch} does, and says what it would do with each. It reaches no server. */
export async function planBatch(jobs: Jobs, { temporal: _, ...options }: TemporalBatchOptions): Promise<PlannedJob[]> {
  const plan = new BatchPlan(jobs, options);
  await checkForTemporal(plan);
  return plannedJobs(plan);
}
