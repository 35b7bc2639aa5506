import type { BatchOptions } from "./batch.ts";

/** The options of `retryBatch`. `concurrency` and `maxCostUsd` replace the batch's stored values. */
export interface RetryOptions
  extends Pick<BatchOptions, "concurrency" | "maxCostUsd" | "signal" | "onProgress" | "onEvent"> {
  /** The batch's directory. Default: the latest batch under `.reins/batches`. */
  state?: string | undefined;
  /** The ids of the jobs to run again, which may include completed jobs. Default: all failed jobs. */
  jobs?: readonly string[] | undefined;
  /**
   * A new prompt for those jobs, with `{variables}`. Later retries keep the new prompt. Default: each job's last
   * prompt.
   */
  prompt?: string | undefined;
}

/** The options of {@link pushBatch}. */
export interface PushOptions extends Pick<RetryOptions, "state" | "signal"> {
  /** Pushes only this agent's jobs. Required for a batch with `agents`. */
  agent?: string | undefined;
  /** The name of the git remote in each checkout. Default: the remote that `git push` uses, or `origin`. */
  remote?: string | undefined;
  /** Also opens a pull request, with `gh`, for each branch that has none. Default: `false`. */
  pullRequests?: boolean | undefined;
  /** Opens the pull requests as drafts. Default: `false`. */
  draft?: boolean | undefined;
  /** Reports what would happen, and changes nothing. Default: `false`. */
  dryRun?: boolean | undefined;
  /** Called with the outcome for each job. */
  onJob?: ((job: PushedJob) => void) | undefined;
}

/** What {@link pushBatch} did with one job. */
export interface PushedJob {
  /** The job's id. */
  id: string;
  /** The outcome of the push. */
  status: "pushed" | "up_to_date" | "failed";
  /** Why the push failed. */
  message?: string | undefined;
  /** The repository that has the branch. */
  repo: string;
  /** The remote. Absent for a job with a `repo`, whose branch was pushed when the job ended. */
  remote?: string | undefined;
  /** The job's branch. */
  branch: string;
  /** The branch's pull request. */
  pullRequest?:
    | {
        /** The pull request's URL. Absent for a new pull request in a dry run. */
        url?: string | undefined;
        /** Whether this call opened the pull request. */
        isNew: boolean;
      }
    | undefined;
}

/** The options of {@link cleanBatch}. */
export interface CleanOptions extends Pick<PushOptions, "state" | "signal" | "dryRun"> {
  /** Called with the outcome for each job. */
  onJob?: ((job: CleanedJob) => void) | undefined;
}

/** What {@link cleanBatch} did with one job's directory. */
export interface CleanedJob {
  /** The job's id. */
  id: string;
  /** The job's directory. */
  folder: string;
  /** Whether the directory was removed. */
  status: "removed" | "kept";
  /** Why the directory was kept. */
  message?: string | undefined;
}
