import type { BatchTotals, JobFailure, JobRecord } from "../../core/entries/batch.ts";
import type { JsonObject } from "../../support/json.ts";
import { type Dated, readJournal } from "./journal.ts";
import type { Settings } from "./settings.ts";

/** What is kept in memory of a job. Its prompt and its result stay in the journal. */
export interface JobState
  extends Pick<JobRecord, "status" | "agent" | "sessionId" | "costUsd" | "attempts" | "pullRequest"> {
  /** `agent` is a fallback while that has the session. */
  ownAgent?: string;
  place?: number | undefined;
  fingerprint?: string;
  check?: string | undefined;
  /** It has had a session. */
  hasBegun?: true;
  /** The branch that is its own. Format 1 does not say, and has only the usual one. */
  branch?: string | true;
  /** Why it failed last. */
  failure?: string | undefined;
  /** The prompt of its latest retry that had one. */
  newPrompt?: string | undefined;
  /** The remote and the commit of its latest push. */
  pushed?: string;
}

/** Keeps 0.1 + 0.2 from showing as 0.30000000000000004. */
const plus = (a: number | undefined, b: number): number => Number(((a ?? 0) + b).toFixed(12));

/** What a journal's entries add up to. */
export class Ledger {
  readonly state: string;
  /** That of the journal's last header. */
  version: number | undefined;
  name: string | undefined;
  /** These are of the latest run. */
  ids = new Set<string>();
  settings: Settings | undefined;
  rivals: string[] = [];
  onTemporal = false;
  stoppedBy: JobFailure | undefined;
  updatedAt: string | undefined;
  /** The request of a retry that has not come to its end. */
  openRetry: string | undefined;
  /** The jobs that a retry has asked for, and that have not ended since. */
  readonly retrying = new Set<string>();
  remote: JsonObject | undefined;
  /** For each agent, the time before which none of its jobs starts. */
  readonly pauses = new Map<string, number>();
  /** What each job has cost since work was last handed over. */
  readonly remoteCosts = new Map<string, number>();
  /** The jobs that have ended since then. */
  readonly remoteEnded = new Set<string>();
  readonly #jobs = new Map<string, JobState>();
  #counts = { pending: 0, running: 0, interrupted: 0, completed: 0, failed: 0 };
  #costUsd = 0;

  constructor(state: string) {
    this.state = state;
    for (const entry of readJournal(state, (version) => (this.version = version))) this.add(entry);
  }

  get totals(): BatchTotals {
    const { completed, failed, running } = this.#counts;
    return { total: this.ids.size, completed, failed, running, costUsd: this.#costUsd };
  }

  /** Also the jobs that only an earlier run had. */
  get startedIds(): Iterable<string> {
    return this.#jobs.keys();
  }

  job(id: string): JobState {
    return this.#jobs.get(id) ?? { status: "pending", attempts: [] };
  }

  comparisonOf(id: string): JobRecord["comparison"] {
    const agent = this.rivals.find((label) => id.endsWith(`@${label}`));
    return agent === undefined ? undefined : { job: id.slice(0, -agent.length - 1), agent };
  }

  add(entry: Dated): void {
    this.updatedAt = entry.at;
    if ("job" in entry) return this.#addToJob(entry);
    if (entry.type === "run") this.#begin(entry);
    if (entry.type === "retry") this.#retry(entry);
    if (entry.type === "retried") this.openRetry = undefined;
    if (entry.type === "stop") this.stoppedBy = entry.error;
    if (entry.type === "pause") this.pauses.set(entry.agent, Date.parse(entry.until));
    if (entry.type === "remote") {
      this.remote = entry.remote ?? undefined;
      this.remoteCosts.clear();
      this.remoteEnded.clear();
    }
  }

  /** For when no runner lives: what was running is so no more. */
  abandon(): void {
    for (const [id, { status }] of this.#jobs) if (status === "running") this.#setStatus(id, "interrupted");
  }

  #addToJob(entry: Extract<Dated, { job: string }>): void {
    const { job: id, at } = entry;
    const job = this.job(id);
    this.#jobs.set(id, job);
    switch (entry.type) {
      case "pushed":
        return void Object.assign(job, { pushed: `${entry.remote} ${entry.commit}` });
      case "pull_request":
        return void Object.assign(job, { pullRequest: entry.url });
      case "start": {
        const { agent, fingerprint, check } = entry;
        job.attempts.push({ startedAt: at, endedAt: at });
        if (job.status === "failed" || job.fingerprint !== fingerprint) job.sessionId = undefined;
        if (job.newPrompt !== undefined && job.fingerprint !== fingerprint) job.newPrompt = undefined;
        if (entry.prompt === undefined) job.branch ??= true;
        Object.assign(job, { agent, ownAgent: agent, fingerprint, check });
        this.#setStatus(id, "running");
        break;
      }
      case "branch":
        job.branch = entry.branch;
        break;
      case "session":
        Object.assign(job, {
          sessionId: entry.sessionId,
          place: entry.place,
          agent: entry.agent ?? job.ownAgent,
          hasBegun: true,
        });
        break;
      case "cost":
        [job.costUsd, this.#costUsd] = [plus(job.costUsd, entry.costUsd), plus(this.#costUsd, entry.costUsd)];
        if (this.remote) this.remoteCosts.set(id, plus(this.remoteCosts.get(id), entry.costUsd));
        break;
      case "end":
        this.#setStatus(id, entry.status);
        if (this.remote) this.remoteEnded.add(id);
        if (entry.status === "interrupted") break;
        this.retrying.delete(id);
        if (entry.error ?? job.failure) job.failure = entry.error?.message;
    }
    Object.assign(job.attempts.at(-1) ?? {}, { endedAt: at });
  }

  #begin({ name, jobs, settings, rivals = [], onTemporal = false }: Extract<Dated, { type: "run" }>): void {
    this.abandon();
    Object.assign(this, {
      name,
      ids: new Set(jobs),
      settings,
      rivals,
      onTemporal,
      stoppedBy: undefined,
      openRetry: undefined,
    });
    this.#counts = { pending: 0, running: 0, interrupted: 0, completed: 0, failed: 0 };
    for (const id of jobs) this.#counts[this.job(id).status]++;
  }

  #retry({ jobs, asked, prompt }: Extract<Dated, { type: "retry" }>): void {
    this.abandon();
    [this.openRetry, this.stoppedBy] = [asked, undefined];
    for (const id of jobs) {
      const job = this.job(id);
      Object.assign(job, { sessionId: undefined, newPrompt: prompt ?? job.newPrompt });
      this.retrying.add(id);
      this.#setStatus(id, "pending");
    }
  }

  #setStatus(id: string, status: JobState["status"]): void {
    const job = this.job(id);
    if (this.ids.has(id)) {
      this.#counts[job.status]--;
      this.#counts[status]++;
    }
    job.status = status;
  }
}
