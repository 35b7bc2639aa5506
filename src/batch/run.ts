import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Batch, BatchEvent, JobFailure, PlannedJob } from "../core/entries/batch.ts";
import { invalidFile } from "../files/read-text.ts";
import { fenced } from "../history/fence.ts";
import { messageOf } from "../support/errors.ts";
import { dollars } from "../support/figures.ts";
import { compact } from "../support/json.ts";
import { say, type Words, warningOf } from "../support/problems.ts";
import { onAbort } from "../support/waiting.ts";
import type { Wanted } from "./git/site.ts";
import { plainName, safeName } from "./input/fields.ts";
import { rivalsIn } from "./input/options.ts";
import type { BatchPlan } from "./input/plan.ts";
import type { ReadJob } from "./input/read-job.ts";
import { type Outcome, stopsBatch, type Task } from "./job/task.ts";
import type { Brief, JournalEntry } from "./state/journal.ts";
import { Keeper } from "./state/keeper.ts";
import { type JobState, Ledger } from "./state/ledger.ts";
import { jobFolder, USUAL_STATES } from "./state/places.ts";
import { batchOf, recordOf } from "./state/records.ts";
import { Discretion } from "./state/settings.ts";

const RETRIED = "An earlier attempt at this task has been made. Its changes to files are in place.";

const stateOf = ({ options, name }: BatchPlan): string => resolve(options.state ?? join(USUAL_STATES, name));

const isFinished = ({ status }: JobState, { options }: BatchPlan): boolean =>
  status === "completed" || (status === "failed" && !options.retryFailed);

/** What a run does with each job. */
function actionsOn(plan: BatchPlan, ledger: Ledger): PlannedJob["action"][] {
  const { limit = Number.POSITIVE_INFINITY } = plan.options;
  const taken = new Set<string>();
  return plan.jobs.map((job) => {
    const known = ledger.job(job.id);
    const { status, sessionId, fingerprint } = known;
    if (isFinished(known, plan)) return "skip";
    if (limit < plan.jobs.length && taken.add(job.comparison?.job ?? job.id).size > limit) return "later";
    return status !== "failed" && sessionId !== undefined && fingerprint === plan.fingerprintOf(job) ? "resume" : "run";
  });
}

function warningsOn(plan: BatchPlan, ledger: Ledger): Words[] {
  const changed = plan.jobs.filter((job) => {
    const known = ledger.job(job.id);
    const { fingerprint, check } = known;
    return isFinished(known, plan) && (fingerprint !== plan.fingerprintOf(job) || check !== plan.checkDigest);
  });
  const skipped = say`${changed.length} of the finished jobs had another prompt, agent, model, folder or {verify}. To run them again, use a new {state}.`;
  const isNew = say`{retryFailed} finds no earlier run with this file and prompt, so this is a new batch: every job runs, under a fresh cap. To give only the failed jobs another prompt, use: reins batch retry --prompt TEXT`;
  return [
    ...plan.warnings,
    ...(changed.length > 0 ? [skipped] : []),
    ...(plan.options.retryFailed && ledger.name === undefined ? [isNew] : []),
  ];
}

/** What a run would do. */
export function plannedJobs(plan: BatchPlan): PlannedJob[] {
  const ledger = new Ledger(stateOf(plan));
  for (const one of warningsOn(plan, ledger)) plan.options.onProgress?.(warningOf(one), ledger.totals);
  return actionsOn(plan, ledger).map((action, index) => {
    const job = plan.jobs[index] as ReadJob;
    const { id, agent, model, cwd, repo } = job;
    const pushes = (repo !== undefined && /^(run|resume)$/.test(action)) || undefined;
    return compact({ id, action, prompt: plan.promptOf(job), agent, model, cwd, repo, pushes });
  });
}

/** The name in a batch's branches. The usual folder has a suffix of its own, and any other gets one. */
function nameOf(plan: BatchPlan, state: string): string {
  if (plan.options.state === undefined) return plan.name;
  return `${plainName(basename(state))}-${randomBytes(3).toString("hex")}`;
}

/** One run of a batch. Whatever carries the jobs out tells it what happens, and it keeps the journal and the caller informed. */
export class Run {
  readonly plan: BatchPlan;
  readonly state: string;
  readonly ledger: Ledger;
  readonly mark: string;
  readonly discretion: Discretion;
  readonly #keeper: Keeper;
  readonly #broken = new AbortController();
  /** Of the jobs that are running. */
  readonly #briefs = new Map<string, Brief>();

  constructor(plan: BatchPlan, keeper: Keeper) {
    this.plan = plan;
    this.ledger = keeper.ledger;
    this.state = keeper.ledger.state;
    this.mark = keeper.lock.mark;
    this.discretion = new Discretion(plan.options);
    this.#keeper = keeper;
    onAbort(keeper.lock.lost, () => this.fail(keeper.lock.lost.reason));
  }

  /** Runs what is left of a batch. */
  static async around(plan: BatchPlan, work: (run: Run) => Promise<void>): Promise<Batch> {
    const state = stateOf(plan);
    try {
      const isNew = !existsSync(state);
      mkdirSync(state, { recursive: true });
      if (isNew || plan.options.state === undefined) writeFileSync(join(state, ".gitignore"), "*\n");
    } catch (error) {
      throw invalidFile(state, ` cannot be made: ${messageOf(error)}.`, error);
    }
    return Keeper.hold(state, plan.options.signal, (keeper) => {
      const run = new Run(plan, keeper);
      const { temporal, options } = plan;
      const warnings = warningsOn(plan, run.ledger);
      const name = run.ledger.name ?? nameOf(plan, state);
      const settings = run.discretion.settings({ ...options, ...(temporal && { temporal }) });
      run.note({
        type: "run",
        name,
        jobs: plan.jobs.map(({ id }) => id),
        settings,
        rivals: options.agents && rivalsIn(options).map(({ label }) => label),
        onTemporal: temporal && true,
      });
      return run.carryOut(warnings, work);
    });
  }

  async carryOut(warnings: readonly Words[], work: (run: Run) => Promise<void>): Promise<Batch> {
    this.tell({ type: "started", state: this.state });
    for (const message of warnings) this.tell(warningOf(message));
    await work(this);
    this.broken.throwIfAborted();
    const { total, completed, failed } = this.ledger.totals;
    if (this.plan.options.signal?.aborted && completed + failed < total)
      this.stop({ code: "aborted", message: "The batch was interrupted.", retryable: true });
    this.ledger.abandon();
    return batchOf(this.ledger);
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

  /** The jobs that this run is to do. */
  get unfinished(): ReadJob[] {
    const actions = actionsOn(this.plan, this.ledger);
    return this.plan.jobs.filter((_job, index) => actions[index] === "run" || actions[index] === "resume");
  }

  /** In a retry, the agent gets the new prompt, and hears of the attempt before. */
  taskOf(job: ReadJob): Task {
    if (!this.ledger.retrying.has(job.id)) return this.plan.taskOf(job);
    const { failure, hasBegun } = this.ledger.job(job.id);
    const task = this.plan.taskOf(job, this.#newPrompt(job));
    const why = failure === undefined ? "" : ` It failed:\n\n${failure}`;
    return hasBegun ? { ...task, prompt: `${task.prompt}\n\n${fenced("notice", RETRIED + why)}` } : task;
  }

  branchOf(id: string): Wanted {
    const { branch } = this.ledger.job(id);
    const usual = `reins/${this.ledger.name}/${safeName(id)}`;
    return { branch: typeof branch === "string" ? branch : usual, isOwn: branch !== undefined };
  }

  /** Ends the run, which then rejects. */
  fail(error: unknown): void {
    this.#broken.abort(error);
  }

  note(entry: JournalEntry, at?: Date): void {
    try {
      this.#keeper.note(entry, at);
    } catch (error) {
      this.fail(error);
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
    const { plan, discretion } = this;
    const { id, agent, repo, checkout } = job;
    const brief: Brief = {
      ...{ agent, repo: repo ?? checkout, isClone: repo !== undefined || undefined },
      folder: plan.temporal ? undefined : (repo ?? checkout) ? jobFolder(this.state, id) : job.cwd,
      prompt: discretion.mask(plan.promptOf(job, this.#newPrompt(job))),
      fields: discretion.fields(job.fields),
      fingerprint: plan.fingerprintOf(job),
      check: plan.checkDigest,
      defined: plan.definedDigestOf(job),
    };
    this.#briefs.set(id, brief);
    this.note({ type: "start", job: id, ...brief }, at);
    this.tell({ type: "job_started", id, agent });
  }

  ended(id: string, outcome: Outcome, at?: Date): void {
    this.note({ type: "end", job: id, ...outcome }, at);
    this.tell({ type: "job_ended", job: recordOf(this.ledger, { id, brief: this.#briefs.get(id), outcome }) });
    this.#briefs.delete(id);
    for (const message of outcome.warnings ?? []) this.tell(warningOf(`${id}: ${message}`));
    if (outcome.error && stopsBatch(outcome.error)) this.stop(outcome.error);
  }

  /** No further job starts. The first reason wins. */
  stop(error: JobFailure): void {
    if (this.ledger.stoppedBy === undefined) this.note({ type: "stop", error });
  }

  /** Stops the batch if its cap has been reached, and says whether it has. */
  stopAtCap(): boolean {
    if ((this.leftUsd ?? 1) > 0) return false;
    const { message, parts } =
      say`The batch has cost ${dollars(this.ledger.totals.costUsd)}, and its cap is $${this.plan.options.maxCostUsd ?? 0}. To go on, raise {maxCostUsd}.`;
    this.stop({ code: "budget_exceeded", message, parts, retryable: false });
    return true;
  }

  #newPrompt(job: ReadJob): string | undefined {
    const { newPrompt, fingerprint } = this.ledger.job(job.id);
    return this.ledger.retrying.has(job.id) && fingerprint === this.plan.fingerprintOf(job) ? newPrompt : undefined;
  }
}
