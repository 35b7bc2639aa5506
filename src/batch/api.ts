import type { AgentDefinition, DefinitionOptions, ErrorCode, TurnResult } from "../index.ts";

/** One job. `id`, `prompt`, `cwd`, `repo`, `agent` and `model` replace the batch's, and every field fills the prompt's `{variables}`. */
export type Job = Readonly<Record<string, unknown>>;

/** Jobs, or the path of a CSV or JSON Lines file of them. */
export type Jobs = Iterable<Job> | string;

/** The options of every job's session, and those of the batch. `budget` and `timeouts` hold for each attempt. */
export interface BatchOptions
  extends Omit<
    DefinitionOptions,
    "resume" | "continueLast" | "fork" | "record" | "replay" | "keepProcesses" | "onEvent" | "onFrame"
  > {
  /** The prompt of the jobs that have none. Each `{name}` in it needs a field of that name, or one of `variables`. */
  prompt?: string | undefined;
  /** Its options lie beneath these. */
  definition?: AgentDefinition | undefined;
  /** How many jobs run at once. Default: 4. */
  concurrency?: number | undefined;
  /** The folder of the journal and the worktrees. Default: one for this file and prompt, under `.reins/batches`. */
  state?: string | undefined;
  /** Gives each job a git worktree and a branch of its own, and commits its changes there. */
  worktree?: boolean | undefined;
  /** A shell line that must succeed after each job. Its failure goes back to the agent. */
  verify?: string | undefined;
  /** How often it goes back. Default: 2. */
  verifyRetries?: number | undefined;
  /** Default: 30 minutes. */
  verifyTimeoutMs?: number | undefined;
  /** One cap for all jobs together, earlier runs included. */
  maxCostUsd?: number | undefined;
  /** Runs the jobs that failed in an earlier run again. */
  retryFailed?: boolean | undefined;
  /** Is told of each step as it happens. What it throws ends the run. */
  onProgress?: ((event: BatchEvent, totals: BatchTotals) => void) | undefined;
}

/** Why a job did not complete, or a batch stopped. */
export interface JobFailure {
  code: ErrorCode | "approval_needed" | "verify_failed" | "git_failed";
  message: string;
  retryable: boolean;
  /** An ISO 8601 time. */
  retryAt?: string | undefined;
}

/** What the journal holds of one job. The next run takes up those that are `pending` or `interrupted`. */
export interface JobRecord {
  id: string;
  status: "pending" | "running" | "interrupted" | "completed" | "failed";
  /** Its last turn's. */
  result: TurnResult | null;
  error?: JobFailure | undefined;
  agent?: string | undefined;
  sessionId?: string | undefined;
  /** With ISO 8601 times. */
  attempts: { startedAt: string; endedAt: string }[];
  /** Of all attempts, like `durationMs`. */
  costUsd?: number | undefined;
  durationMs: number;
  /** The branch with its changes, and their first 200 kB as a unified diff. */
  branch?: string | undefined;
  diff?: string | undefined;
}

/** The counts of a batch, over all its runs. */
export interface BatchTotals {
  total: number;
  completed: number;
  failed: number;
  running: number;
  costUsd: number;
}

/** A batch as its journal shows it. */
export interface Batch extends BatchTotals {
  /** The absolute path of its folder. */
  state: string;
  /** Why its last run left jobs undone, if it did. */
  stoppedBy?: JobFailure | undefined;
  /** Every job, read from the journal one at a time. */
  jobs(): Iterable<JobRecord>;
}

/** What `onProgress` is told. */
export type BatchEvent =
  | { type: "started"; state: string }
  | { type: "job_started"; id: string; agent: string }
  /** What a job is doing, in a few words. */
  | { type: "job_activity"; id: string; activity: string }
  | { type: "job_ended"; job: JobRecord }
  /** No job starts on this agent before that ISO 8601 time. */
  | { type: "paused"; agent: string; until: string }
  | { type: "warning"; message: string };

/** What a run would do with one job. */
export interface PlannedJob {
  id: string;
  action: "run" | "resume" | "skip";
  prompt: string;
  agent: string;
  model?: string | undefined;
  /** Absolute, or with `repo` a folder inside that. */
  cwd?: string | undefined;
  repo?: string | undefined;
}
