import { compact, type JsonObject } from "../support/json.ts";
import type { Batch, BatchTotals, JobFailure, JobRecord } from "./api.ts";
import type { Outcome } from "./job.ts";
import { type Dated, readJournal } from "./journal.ts";

/** What is kept in memory of a job. Its result stays in the journal. */
export interface JobState extends Pick<JobRecord, "status" | "agent" | "sessionId" | "costUsd" | "attempts"> {
  fingerprint?: string;
  check?: string | undefined;
}

/** Keeps 0.1 + 0.2 from showing as 0.30000000000000004. */
const plus = (a: number | undefined, b: number): number => Number(((a ?? 0) + b).toFixed(12));

/** What a journal's entries add up to. */
export class Ledger {
  name: string | undefined;
  stoppedBy: JobFailure | undefined;
  remote: JsonObject | undefined;
  /** For each agent, the time before which none of its jobs starts. */
  readonly pauses = new Map<string, number>();
  /** What each job has cost since work was last handed over. */
  readonly remoteCosts = new Map<string, number>();
  /** The jobs that have ended since then. */
  readonly remoteEnded = new Set<string>();
  readonly #state: string;
  readonly #jobs = new Map<string, JobState>();
  #ids = new Set<string>();
  #counts = { pending: 0, running: 0, interrupted: 0, completed: 0, failed: 0 };
  #costUsd = 0;

  constructor(state: string) {
    this.#state = state;
    for (const entry of readJournal(state)) this.add(entry);
  }

  get totals(): BatchTotals {
    const { completed, failed, running } = this.#counts;
    return { total: this.#ids.size, completed, failed, running, costUsd: this.#costUsd };
  }

  job(id: string): JobState {
    return this.#jobs.get(id) ?? { status: "pending", attempts: [] };
  }

  add(entry: Dated): void {
    if (entry.type === "run") this.#begin(entry.name, entry.jobs);
    if (entry.type === "stop") this.stoppedBy = entry.error;
    if (entry.type === "pause") this.pauses.set(entry.agent, Date.parse(entry.until));
    if (entry.type === "remote") {
      this.remote = entry.remote ?? undefined;
      this.remoteCosts.clear();
      this.remoteEnded.clear();
    }
    if (!("job" in entry)) return;
    const job = this.job(entry.job);
    this.#jobs.set(entry.job, job);
    if (entry.type === "start") {
      job.attempts.push({ startedAt: entry.at, endedAt: entry.at });
      if (job.status === "failed" || job.fingerprint !== entry.fingerprint) job.sessionId = undefined;
      Object.assign(job, { agent: entry.agent, fingerprint: entry.fingerprint, check: entry.check });
      this.#setStatus(entry.job, "running");
    }
    if (entry.type === "session") job.sessionId = entry.sessionId;
    if (entry.type === "end") this.#setStatus(entry.job, entry.status);
    if (entry.type === "end" && this.remote) this.remoteEnded.add(entry.job);
    if (entry.type === "cost") {
      [job.costUsd, this.#costUsd] = [plus(job.costUsd, entry.costUsd), plus(this.#costUsd, entry.costUsd)];
      if (this.remote) this.remoteCosts.set(entry.job, plus(this.remoteCosts.get(entry.job), entry.costUsd));
    }
    Object.assign(job.attempts.at(-1) ?? {}, { endedAt: entry.at });
  }

  /** For when no runner lives: what was running is so no more. */
  abandon(): void {
    for (const [id, { status }] of this.#jobs) if (status === "running") this.#setStatus(id, "interrupted");
  }

  record(id: string, outcome?: Outcome): JobRecord {
    const { status, agent, sessionId, attempts, costUsd } = this.job(id);
    const { result = null, error, branch, diff } = outcome ?? {};
    const durationMs = attempts.reduce((sum, one) => sum + Date.parse(one.endedAt) - Date.parse(one.startedAt), 0);
    return compact({
      id,
      status,
      result,
      error,
      agent,
      sessionId,
      attempts: structuredClone(attempts),
      costUsd,
      durationMs,
      branch,
      diff,
    });
  }

  toBatch(): Batch {
    return compact({ state: this.#state, ...this.totals, stoppedBy: this.stoppedBy, jobs: () => this.#records() });
  }

  /** The jobs that have ended, in that order, and then the others. */
  *#records(): Generator<JobRecord> {
    const left = new Set(this.#ids);
    const starts = new Map<string, number>();
    for (const entry of readJournal(this.#state)) {
      if (entry.type === "start") starts.set(entry.job, (starts.get(entry.job) ?? 0) + 1);
      const isLast = entry.type === "end" && starts.get(entry.job) === this.job(entry.job).attempts.length;
      if (isLast && left.delete(entry.job)) yield this.record(entry.job, entry);
    }
    for (const id of left) yield this.record(id);
  }

  #begin(name: string, ids: string[]): void {
    this.abandon();
    [this.name, this.#ids, this.stoppedBy] = [name, new Set(ids), undefined];
    this.#counts = { pending: 0, running: 0, interrupted: 0, completed: 0, failed: 0 };
    for (const id of ids) this.#counts[this.job(id).status]++;
  }

  #setStatus(id: string, status: JobState["status"]): void {
    const job = this.job(id);
    if (this.#ids.has(id)) {
      this.#counts[job.status]--;
      this.#counts[status]++;
    }
    job.status = status;
  }
}
