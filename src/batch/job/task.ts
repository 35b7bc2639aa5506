import type { JobFailure } from "../../core/entries/batch.ts";
import type { SessionOptions, TurnResult } from "../../index.ts";
import type { Wanted } from "../git/site.ts";
import type { Saved } from "../git/workspace.ts";
import type { Limits } from "./limits.ts";
import type { Check, Line } from "./verify.ts";

/** What a job is to do. It travels to a Temporal worker. */
export interface Task {
  id: string;
  prompt: string;
  options: SessionOptions;
  cwd: string | undefined;
  repo: string | undefined;
  worktree: boolean;
  base?: string | undefined;
  commitMessage?: string | undefined;
  setup?: Line | undefined;
  check: Check | undefined;
}

export interface Outcome extends Saved {
  /** An `interrupted` job is not at fault, and can be taken up again. */
  status: "completed" | "failed" | "interrupted";
  result?: TurnResult | undefined;
  error?: JobFailure | undefined;
  /** The subject of its commit. */
  title?: string | undefined;
}

/** Where a job's conversation is. `place` and `agent` are set when a fallback has it: the first has the place 1. */
export interface JobSession {
  sessionId: string;
  place?: number | undefined;
  agent?: string | undefined;
}

/** One try at a task, on the machine that carries it out. */
export interface Attempt {
  /** For its repository. */
  folder: string;
  files: { eventsFile: string; diffFile: string };
  wanted: Wanted;
  /** An agent has worked in its folder before. */
  hasBegun: boolean;
  /** The session of an attempt that was interrupted. */
  sessionId: string | undefined;
  /** Which of the job's agents has that session. Absent for its own. */
  place: number | undefined;
  limits: Limits;
  /** What is left of the batch's cap. */
  leftUsd: number | undefined;
  signal: AbortSignal;
  /** Stops only what costs money. */
  overspent?: AbortSignal | undefined;
  /** Comes before the branch exists anywhere else. */
  onBranch(branch: string): void;
  onSession(session: JobSession): void;
  onCost(usd: number): void;
  onActivity(text: string): void;
}

/** With these, every other job would fail too. */
export function stopsBatch(error: JobFailure | undefined): boolean {
  return error?.code === "auth" || error?.code === "billing" || error?.code === "write_failed";
}

/** The options with the lower of the job's own cap and what is left of the batch's. */
export function withCap(options: SessionOptions, leftUsd: number | undefined): SessionOptions {
  if (leftUsd === undefined || leftUsd >= (options.budget?.maxCostUsd ?? Number.POSITIVE_INFINITY)) return options;
  return { ...options, budget: { ...options.budget, maxCostUsd: leftUsd } };
}
