import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { messageOf, ReinsError } from "../core/errors.ts";
import { dollars } from "../support/figures.ts";
import { compact } from "../support/json.ts";
import { invalidFile } from "../files/read-text.ts";
import type { Batch, BatchEvent, JobFailure, PlannedJob } from "./api.ts";
import { plainName } from "./input/fields.ts";
import { type Outcome, stopsBatch } from "./job.ts";
import { type JournalEntry, JournalWriter } from "./journal.ts";
import { Ledger } from "./ledger.ts";
import { lockState } from "./lock.ts";
import type { BatchPlan, ReadJob } from "./plan.ts";

export const USUAL_STATES = join(".reins", "batches");

const stateOf = ({ options, name }: BatchPlan): string => resolve(options.state ?? join(USUAL_STATES, name));

function actionOn(job: ReadJob, plan: BatchPlan, ledger: Ledger): PlannedJob["action"] {
  const { status, sessionId, fingerprint } = ledger.job(job.id);
  if (status === "completed" || (status === "failed" && !plan.options.retryFailed)) return "skip";
  return status !== "failed" && sessionId !== undefined && fingerprint === plan.fingerprintOf(job) ? "resume" : "run";
}

/** What a run would do. */
export function plannedJobs(plan: BatchPlan): PlannedJob[] {
  const ledger = new Ledger(stateOf(plan));
  for (const message of plan.warnings) plan.options.onProgress?.({ type: "warning", message }, ledger.totals);
  return plan.jobs.map((job) => {
    const { id, agent, model, cwd, repo } = job;
    return compact({ id, action: actionOn(job, plan, ledger), prompt: plan.promptOf(job), agent, model, cwd, repo });
  });
}

/** One run of a batch. Whatever carries the jobs out tells it what happens, and it keeps the journal and the caller informed. */
export class Run {
  readonly plan: BatchPlan;
  readonly state: string;
  readonly ledger: Ledger;
  readonly mark: string;
  readonly #journal: JournalWriter;
  readonly #broken = new AbortController();

  private constructor(plan: BatchPlan, state: string, mark: string) {
    this.plan = plan;
    this.state = state;
    this.mark = mark;
    this.ledger = new Ledger(state);
    this.#journal = new JournalWriter(state, this.ledger.name === undefined);
  }

  /** Holds the batch's folder for as long as `work` takes. */
  static async around(plan: BatchPlan, work: (run: Run) => Promise<void>): Promise<Batch> {
    const state = stateOf(plan);
    try {
      const isNew = !existsSync(state);
      mkdirSync(state, { recursive: true });
      if (isNew) writeFileSync(join(state, ".gitignore"), "*\n");
    } catch (error) {
      throw invalidFile(state, ` cannot be made: ${messageOf(error)}.`, error);
    }
    const lock = await lockState(state, plan.options.signal);
    let run: Run | undefined;
    try {
      run = new Run(plan, state, lock.mark);
      run.#begin();
      await work(run);
      run.broken.throwIfAborted();
      const { total, completed, failed } = run.ledger.totals;
      if (plan.options.signal?.aborted && completed + failed < total)
        run.stop({ code: "aborted", message: "The batch was interrupted.", retryable: true });
      run.ledger.abandon();
      return run.ledger.toBatch();
    } finally {
      if (run) run.#journal.close();
      lock.release();
    }
  }

  /** Fires when the run must end at once, as when its journal cannot be written. */
  get broken(): AbortSignal {
    return this.#broken.signal;
  }

  /** What is left of the cap. */
  get leftUsd(): number | undefined {
    const { maxCostUsd } = this.plan.options;
    return maxCostUsd === undefined ? undefined : maxCostUsd - this.ledger.totals.costUsd;
  }

  get unfinished(): ReadJob[] {
    return this.plan.jobs.filter((job) => actionOn(job, this.plan, this.ledger) !== "skip");
  }

  /** Ends the run, which then rejects. */
  fail(error: unknown): void {
    this.#broken.abort(error);
  }

  note(entry: JournalEntry, at = new Date()): void {
    const dated = { ...entry, at: at.toISOString() };
    this.ledger.add(dated);
    try {
      this.#journal.append(dated);
    } catch (error) {
      this.fail(new ReinsError("invalid_file", `The journal in ${this.state} cannot be written: ${messageOf(error)}.`));
    }
  }

  tell(event: BatchEvent): void {
    try {
      this.plan.options.onProgress?.(event, this.ledger.totals);
    } catch (error) {
      this.fail(error);
    }
  }

  started(job: ReadJob, at?: Date): void {
    this.note(
      {
        type: "start",
        job: job.id,
        agent: job.agent,
        fingerprint: this.plan.fingerprintOf(job),
        check: this.plan.checkDigest,
      },
      at,
    );
    this.tell({ type: "job_started", id: job.id, agent: job.agent });
  }

  ended(id: string, outcome: Outcome, at?: Date): void {
    this.note({ type: "end", job: id, ...outcome }, at);
    this.tell({ type: "job_ended", job: this.ledger.record(id, outcome) });
    if (outcome.error && stopsBatch(outcome.error)) this.stop(outcome.error);
  }

  /** No further job starts. The first reason wins. */
  stop(error: JobFailure): void {
    if (this.ledger.stoppedBy === undefined) this.note({ type: "stop", error });
  }

  /** Stops the batch if its cap has been reached, and says whether it has. */
  stopAtCap(): boolean {
    if ((this.leftUsd ?? 1) > 0) return false;
    const message = `The batch has cost ${dollars(this.ledger.totals.costUsd)}, and its cap is $${this.plan.options.maxCostUsd}. To go on, raise "maxCostUsd".`;
    this.stop({ code: "budget_exceeded", message, retryable: false });
    return true;
  }

  #begin(): void {
    const { plan, ledger } = this;
    const name =
      ledger.name ?? `${plainName(basename(this.state).replace(/-[\da-f]{6}$/, ""))}-${randomBytes(3).toString("hex")}`;
    this.note({ type: "run", name, jobs: plan.jobs.map(({ id }) => id) });
    this.tell({ type: "started", state: this.state });
    const changed = plan.jobs.filter((job) => {
      const { fingerprint, check } = ledger.job(job.id);
      return (
        actionOn(job, plan, ledger) === "skip" &&
        (fingerprint !== plan.fingerprintOf(job) || check !== plan.checkDigest)
      );
    });
    const skipped = `${changed.length} of the finished jobs had another prompt, agent, model, folder or "verify". To run them again, use a new "state".`;
    for (const message of [...plan.warnings, ...(changed.length > 0 ? [skipped] : [])])
      this.tell({ type: "warning", message });
  }
}
