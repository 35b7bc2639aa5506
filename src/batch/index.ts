/**
 * Runs many agent jobs, in a way that survives a crash.
 *
 * @packageDocumentation
 */
import { existsSync, readdirSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { invalidFile } from "../files/read-text.ts";
import type { Batch, BatchOptions, Jobs, PlannedJob } from "./api.ts";
import { journalPath } from "./journal.ts";
import { Ledger } from "./ledger.ts";
import { checkLocally, runLocally } from "./local.ts";
import { hasRunner } from "./lock.ts";
import { BatchPlan } from "./plan.ts";
import { plannedJobs, Run, USUAL_STATES } from "./run.ts";

export type {
  Batch,
  BatchEvent,
  BatchOptions,
  BatchTotals,
  Job,
  JobFailure,
  JobRecord,
  Jobs,
  PlannedJob,
} from "./api.ts";
export { batchReport } from "./report.ts";

/**
 * Runs the jobs that the journal does not show as finished. It rejects, with nothing run, for bad jobs or options.
 * A job that fails, a stop and an abort all show in the result.
 */
export async function runBatch(jobs: Jobs, options: BatchOptions): Promise<Batch> {
  const plan = new BatchPlan(jobs, options);
  await checkLocally(plan);
  return Run.around(plan, runLocally);
}

/** Checks the jobs as {@link runBatch} does, and says what it would do with each. It writes nothing. */
export async function planBatch(jobs: Jobs, options: BatchOptions): Promise<PlannedJob[]> {
  const plan = new BatchPlan(jobs, options);
  await checkLocally(plan);
  return plannedJobs(plan);
}

/** Reads a batch's journal, also while it runs. Default: the batch under `.reins/batches` that was written to last. */
export async function readBatch(state: string = latestState()): Promise<Batch> {
  if (!existsSync(journalPath(state))) throw invalidFile(resolve(state), ' holds no batch. Check "state".');
  const ledger = new Ledger(resolve(state));
  if (!hasRunner(state)) ledger.abandon();
  return ledger.toBatch();
}

function latestState(): string {
  const writtenAt = (state: string): number => statSync(journalPath(state), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const entries = existsSync(USUAL_STATES) ? readdirSync(USUAL_STATES, { withFileTypes: true }) : [];
  const states = entries.flatMap((entry) => (entry.isDirectory() ? resolve(USUAL_STATES, entry.name) : []));
  return states.sort((a, b) => writtenAt(b) - writtenAt(a))[0] ?? USUAL_STATES;
}
