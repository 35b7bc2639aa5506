import type { AgentDefinition, AgentName, DefinitionOptions, ErrorCode, Failure, TurnResult } from "../types.ts";

export type * from "./after-batch.ts";

/**
 * One job of a batch. The fields `id`, `prompt`, `cwd`, `repo`, `agent` and `model` override the batch's values. Every
 * field can fill a `{variable}` in the prompt.
 */
export type Job = Readonly<Record<string, unknown>>;

/** Jobs, or the path of a CSV or JSON Lines file of them. */
export type Jobs = Iterable<Job> | string;

/** The options of a batch, and of each job's session. `budget` and `timeouts` apply to each attempt. */
export interface BatchOptions
  extends Omit<
    DefinitionOptions,
    "resume" | "continueLast" | "fork" | "forkAt" | "record" | "replay" | "keepProcesses" | "onFrame"
  > {
  /** The prompt for jobs that have none. Each `{name}` needs a job field or an entry of `variables` with that name. */
  prompt?: string | undefined;
  /** An agent definition for the jobs. The other options are applied on top of it. */
  definition?: AgentDefinition | undefined;
  /** Replaces `agent`. Runs each job on each of these agents, as `<id>@<agent>`, for a report that compares them. */
  agents?:
    | readonly (
        | AgentName
        | {
            /** The agent to compare. */
            agent: AgentName;
            /** The agent's model. */
            model?: string | undefined;
          }
      )[]
    | undefined;
  /**
   * The maximum number of unfinished jobs to run now. With `agents`, each of those jobs runs on every agent. Default:
   * all.
   */
  limit?: number | undefined;
  /** How many jobs run at once. Default: 4. */
  concurrency?: number | undefined;
  /**
   * The directory for the journal and the jobs' directories. Default: a directory under `.reins/batches`, derived from
   * the jobs file and the prompt.
   */
  state?: string | undefined;
  /**
   * Runs each job in its own copy of the repository that contains its `cwd`. The job's changes become a branch in that
   * repository. Default: `false`.
   */
  worktree?: boolean | undefined;
  /** The branch, tag or commit that each job's branch starts from. Default: `HEAD`. */
  base?: string | undefined;
  /** The message of each job's commit, with `{variables}`. Default: the job's id and the start of its prompt. */
  commitMessage?: string | undefined;
  /**
   * A shell command that prepares each job's directory before the agent starts. It runs outside the sandbox. Default:
   * none.
   */
  setup?: string | undefined;
  /**
   * A shell command that must succeed after each job. If it fails, the agent gets its output and tries again. Default:
   * none.
   */
  verify?: string | undefined;
  /** How many times the agent may try again after `verify` fails. Default: 2. */
  verifyRetries?: number | undefined;
  /** The timeout of `verify`, and of `setup`. Default: 30 minutes. */
  verifyTimeoutMs?: number | undefined;
  /** The cap on the cost of all jobs together, including earlier runs. Default: no cap. */
  maxCostUsd?: number | undefined;
  /** Also runs the jobs that failed in an earlier run. Default: `false`. */
  retryFailed?: boolean | undefined;
  /** Called with each progress event. An error that it throws ends the run. */
  onProgress?: ((event: BatchEvent, totals: BatchTotals) => void) | undefined;
}

/** Why a job did not complete, or why a batch stopped. */
export interface JobFailure extends Omit<Failure, "code"> {
  /** An error code of sessions, or one of the codes that only batches have. */
  code:
    | ErrorCode
    /** A tool call needed approval, and nobody was there to give it. */
    | "approval_needed"
    /** The `setup` command failed. */
    | "setup_failed"
    /** The `verify` command still failed after the last retry. */
    | "verify_failed"
    /** A git command failed, such as a clone or a push. */
    | "git_failed";
}

/** The journal's record of one job. */
export interface JobRecord {
  /** The job's id. */
  id: string;
  /** The job's state. The next run continues `pending` and `interrupted` jobs. */
  status: "pending" | "running" | "interrupted" | "completed" | "failed";
  /** The result of the last attempt: the last turn's answer, with the files, denials and usage of all its turns. */
  result: TurnResult | null;
  /** Why the job did not complete. */
  error?: JobFailure | undefined;
  /** The agent that ran the job. */
  agent?: string | undefined;
  /** The session's id, which the `resume` option takes. */
  sessionId?: string | undefined;
  /** The job's attempts, oldest first. */
  attempts: {
    /** When the attempt started, as an ISO 8601 time. */
    startedAt: string;
    /** When the attempt ended, as an ISO 8601 time. */
    endedAt: string;
  }[];
  /** The cost of all attempts. */
  costUsd?: number | undefined;
  /** The duration of all attempts. */
  durationMs: number;
  /** The branch with the job's changes. */
  branch?: string | undefined;
  /** The first 200 kB of the job's changes, as a unified diff. */
  diff?: string | undefined;
  /** The size of the whole diff. */
  diffstat?:
    | {
        /** The number of changed files. */
        files: number;
        /** The number of added lines. */
        insertions: number;
        /** The number of removed lines. */
        deletions: number;
      }
    | undefined;
  /** The prompt of the last attempt. */
  prompt?: string | undefined;
  /** The job's directory on this machine. The directory may have been removed since. */
  folder?: string | undefined;
  /** The repository that has the branch: the job's `repo`, or with `worktree` the path of your checkout. */
  repo?: string | undefined;
  /** With `agents`: this record's place in the comparison. */
  comparison?:
    | {
        /** The id of the job that every agent was given. */
        job: string;
        /** The entry of `agents`, such as `claude` or `claude:opus`. */
        agent: string;
      }
    | undefined;
  /**
   * The path of a JSON Lines file with the events of all attempts, without previews. The `history` option accepts the
   * file.
   */
  eventsFile?: string | undefined;
  /** The path of a file with the whole diff, which `git apply` accepts. */
  diffFile?: string | undefined;
  /** Warnings about the job, such as work that is not on its branch. */
  warnings?: string[] | undefined;
  /** The URL of the pull request that {@link pushBatch} opened. */
  pullRequest?: string | undefined;
}

/** The totals of a batch, over all its runs. */
export interface BatchTotals {
  /** The number of jobs. */
  total: number;
  /** The number of completed jobs. */
  completed: number;
  /** The number of failed jobs. */
  failed: number;
  /** The number of running jobs. */
  running: number;
  /** The cost of all jobs, in US dollars. */
  costUsd: number;
}

/** The state of a batch, read from its journal. */
export interface Batch extends BatchTotals {
  /** The absolute path of the batch's directory. */
  state: string;
  /** Why the last run stopped before all jobs were done. */
  stoppedBy?: JobFailure | undefined;
  /** When the journal last changed, as an ISO 8601 time. */
  updatedAt?: string | undefined;
  /** Whether the last run was on Temporal. If so, a retry needs `reins/temporal`. */
  onTemporal?: boolean | undefined;
  /** Reads the job records from the journal, one at a time. */
  jobs(): Iterable<JobRecord>;
}

/** A progress event for `onProgress`. */
export type BatchEvent =
  | {
      /** The run started. */
      type: "started";
      /** The batch's directory. */
      state: string;
    }
  | {
      /** A job started. */
      type: "job_started";
      /** The job's id. */
      id: string;
      /** The agent that runs the job. */
      agent: string;
    }
  | {
      /** A running job began a new activity. */
      type: "job_activity";
      /** The job's id. */
      id: string;
      /** What the job is doing, in a few words. */
      activity: string;
    }
  | {
      /** A job ended. */
      type: "job_ended";
      /** The job's record. */
      job: JobRecord;
    }
  | {
      /** No job starts on an agent for a while, as after a rate limit. */
      type: "paused";
      /** The paused agent. */
      agent: string;
      /** When the pause ends, as an ISO 8601 time. */
      until: string;
    }
  | {
      /** Something needs your attention, but the run continues. */
      type: "warning";
      /** What happened. */
      message: string;
      /** The message in pieces, as in {@link Problem}. */
      parts?: Failure["parts"];
    };

/** What a run would do with one job, as {@link planBatch} reports it. */
export interface PlannedJob {
  /** The job's id. */
  id: string;
  /** What the run would do. `later` means that the job is beyond `limit`. */
  action: "run" | "resume" | "skip" | "later";
  /** The prompt, with its variables filled in. */
  prompt: string;
  /** The job's agent. */
  agent: string;
  /** The job's model. */
  model?: string | undefined;
  /** The working directory: an absolute path, or with `repo` a path inside the repository. */
  cwd?: string | undefined;
  /** The repository to clone. */
  repo?: string | undefined;
  /** Whether the job's changes would be pushed to `repo` as a branch, even if the job fails. */
  pushes?: boolean | undefined;
}
