// What the client, the workflow and the activity say to each other. All of it enters Temporal's history.

import type { Outcome, Task } from "../batch/job/task.ts";
import type { JobFailure } from "../core/entries/batch.ts";

export const WORKFLOW = "reinsBatchPage";
export const SIGNALS = { go: "go", spent: "spent" } as const;

/** A batch is a chain of workflows, each with as many jobs as fit well inside the limits on a payload and a history. */
export interface Page {
  batch: string;
  jobs: (Task & Pick<Pulse, "sessionId" | "place" | "branch">)[];
  concurrency: number;
  /** What was left of the cap when the chain began. */
  capUsd?: number | undefined;
  /** The workflow that goes on after this one. */
  next?: string | undefined;
}

/** What one page hands to the next. */
export interface Baton {
  spentUsd: number;
  stoppedBy?: JobFailure | undefined;
}

export interface JobInput extends Pick<Page, "batch" | "capUsd"> {
  job: Page["jobs"][number];
  leftUsd?: number | undefined;
}

/** An activity's heartbeat, which its next attempt also gets. */
export interface Pulse {
  /** Of all its attempts. */
  costUsd: number;
  sessionId?: string | undefined;
  /** Set when a fallback has that session. */
  place?: number | undefined;
  agent?: string | undefined;
  /** The branch that is the job's own, once it has one. */
  branch?: string | undefined;
  activity?: string | undefined;
}

export interface JobOutput extends Pulse {
  outcome: Outcome;
  stopsBatch: boolean;
}

export interface Activities {
  runReinsJob(input: JobInput): Promise<JobOutput>;
}
