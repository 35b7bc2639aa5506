/**
 * Runs many agent jobs, in a way that survives a crash, and takes their work to pull requests.
 *
 * @packageDocumentation
 */

import type {
  Batch,
  BatchOptions,
  CleanedJob,
  CleanOptions,
  Jobs,
  PlannedJob,
  PushedJob,
  PushOptions,
  RetryOptions,
} from "../core/entries/batch.ts";
import { messageOf } from "../support/errors.ts";
import { checkLocally } from "./input/check-locally.ts";
import { BatchPlan } from "./input/plan.ts";
import { runLocally } from "./local.ts";
import { plannedJobs, Run } from "./run.ts";
import { Ledger } from "./state/ledger.ts";
import { hasRunner } from "./state/lock.ts";
import { existingState, usualStates } from "./state/places.ts";
import { batchOf } from "./state/records.ts";

export type * from "../core/entries/batch.ts";
export { batchCsvLines } from "./report/csv.ts";
export { batchReport } from "./report/report.ts";

/**
 * Runs the jobs that the journal does not show as finished. Invalid jobs or options reject before any job runs. Failed
 * jobs, a stopped batch and an abort are reported in the result.
 */
export async function runBatch(jobs: Jobs, options: BatchOptions): Promise<Batch> {
  const plan = new BatchPlan(jobs, options);
  await checkLocally(plan);
  return Run.around(plan, runLocally);
}

/** Validates the jobs as {@link runBatch} does, and reports what a run would do with each job. Writes nothing. */
export async function planBatch(jobs: Jobs, options: BatchOptions): Promise<PlannedJob[]> {
  const plan = new BatchPlan(jobs, options);
  await checkLocally(plan);
  return plannedJobs(plan);
}

/** Reads a batch's journal, also while it runs. Default: the batch under `.reins/batches` that was written to last. */
export async function readBatch(state?: string): Promise<Batch> {
  const ledger = new Ledger(existingState(state));
  if (!hasRunner(ledger.state)) ledger.abandon();
  return batchOf(ledger);
}

/** Lists the batches under `.reins/batches`, newest first. `onWarning` is called for each batch that cannot be read. */
export async function listBatches(
  options: { onWarning?: ((message: string) => void) | undefined } = {},
): Promise<Batch[]> {
  const read = usualStates().map((state) =>
    readBatch(state).catch((error) => void options.onWarning?.(messageOf(error))),
  );
  return (await Promise.all(read)).flatMap((batch) => batch ?? []);
}

/**
 * Runs the failed or the named jobs again, with the settings in the journal and what is left of the cap. The agent is
 * told why the last attempt failed. It rejects if the journal does not hold all the settings.
 */
export async function retryBatch(options: RetryOptions = {}): Promise<Batch> {
  const prepare = (plan: BatchPlan): Promise<typeof runLocally> => checkLocally(plan).then(() => runLocally);
  return (await import("./after/retry.ts")).retry(options, { isTemporal: false, prepare });
}

/** Pushes the branches of the completed jobs that changed something. It never force-pushes, and is safe to repeat. */
export async function pushBatch(options: PushOptions = {}): Promise<PushedJob[]> {
  return (await import("./after/push.ts")).push(options);
}

/**
 * Removes the jobs' directories, except any that holds the only copy of some work. The journal and the branches stay.
 */
export async function cleanBatch(options: CleanOptions = {}): Promise<CleanedJob[]> {
  return (await import("./after/clean.ts")).clean(options);
}
