import { mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ApplicationFailure, Context } from "@temporalio/activity";
import { safeName } from "../batch/input/fields.ts";
import { runJob } from "../batch/job/job.ts";
import { Limits } from "../batch/job/limits.ts";
import { retryDelayMs } from "../batch/job/retries.ts";
import { type Outcome, stopsBatch } from "../batch/job/task.ts";
import { filesAt } from "../batch/state/places.ts";
import type { CommonOptions, SessionOptions } from "../index.ts";
import { type Activities, type JobInput, type JobOutput, type Pulse, SIGNALS } from "./protocol.ts";

/** Temporal Cloud bills each heartbeat, but a cancellation arrives only in the reply to one. */
const HEARTBEAT_MS = 10_000;
/** The client shows a job as running from its first heartbeat. */
const FIRST_HEARTBEAT_MS = 1000;
/** An outcome enters the history, and a page holds 200. */
const MOST_OUTCOME_BYTES = 48_000;
/** A job tells the workflow each time it has spent this much of the cap, so a whole batch sends about 100 signals. */
const TOLD_SHARE = 0.01;

export interface WorkerContext {
  folder: string;
  options: CommonOptions;
  onJob(id: string, outcome: Outcome | undefined): void;
}

/** The outcome with its longest texts and lists cut, until it fits. An answer's checked value is kept longest. */
export function shrink(outcome: Outcome): Outcome {
  let cut = outcome;
  for (let most = 16_000; Buffer.byteLength(JSON.stringify(cut)) > MOST_OUTCOME_BYTES; most = Math.floor(most / 2)) {
    const shorter = (key: string, value: unknown): unknown => {
      if (Array.isArray(value)) return key === "messages" ? value.slice(-1) : value.slice(0, most / 50);
      return typeof value === "string" && value.length > Math.max(most, 200)
        ? `${value.slice(0, Math.max(most, 200))}…`
        : value;
    };
    const { result } = outcome;
    const denials = result?.denials.map((denial) => ({ ...denial, input: {} }));
    cut = JSON.parse(
      JSON.stringify({ ...outcome, result: result && { ...result, denials, output: undefined } }, shorter),
    );
    if (result?.output === undefined || cut.result === undefined) continue;
    if (most > 0) cut.result.output = result.output;
    else {
      const message = `The checked output is over ${MOST_OUTCOME_BYTES / 1000} kB, which is too large for Temporal. Have the agent write it to a file.`;
      cut = { ...cut, status: "failed", error: { code: "invalid_output", message, retryable: false } };
    }
  }
  return cut;
}

/** Calls `beat` soon, and then at long intervals. Returns a function that stops it. */
export function keepBeating(beat: () => void): () => void {
  const timers = [setTimeout(beat, FIRST_HEARTBEAT_MS), setInterval(beat, HEARTBEAT_MS)];
  return () => timers.forEach(clearTimeout);
}

export function activitiesFor(worker: WorkerContext): Activities {
  /** The attempts that run here, by folder. Temporal may begin the next while one that it has given up on still stops. */
  const running = new Map<string, Promise<unknown>>();
  const limits = new Limits();
  return {
    async runReinsJob(input) {
      const context = Context.current();
      const { sessionId, place, branch } = input.job;
      const pulse: Pulse = { costUsd: 0, sessionId, place, branch, ...context.info.heartbeatDetails };
      const stopBeating = keepBeating(() => context.heartbeat(pulse));
      const folder = join(worker.folder, safeName(input.batch), safeName(input.job.id));
      const attempting = Promise.resolve(running.get(folder)).then(() =>
        attempt(input, folder, pulse, context, { ...worker, limits }),
      );
      const settled = attempting.catch(() => {});
      running.set(folder, settled);
      try {
        return await attempting;
      } catch (error) {
        context.heartbeat(pulse);
        throw error;
      } finally {
        stopBeating();
        if (running.get(folder) === settled) running.delete(folder);
      }
    },
  };
}

async function attempt(
  { job, batch, capUsd, leftUsd }: JobInput,
  folder: string,
  pulse: Pulse,
  context: Context,
  { limits, ...worker }: WorkerContext & { limits: Limits },
): Promise<JobOutput> {
  const { info } = context;
  const left = leftUsd === undefined ? undefined : leftUsd - pulse.costUsd;
  if (left !== undefined && left <= 0) return { ...pulse, outcome: { status: "interrupted" }, stopsBatch: false };
  let toldUsd = 0;
  const tell = (): void => {
    if (capUsd === undefined || pulse.costUsd - toldUsd < capUsd * TOLD_SHARE) return;
    toldUsd = pulse.costUsd;
    // If this is lost, the job's own cap still holds, and its result brings the total.
    context.client.workflow
      .getHandle(info.workflowExecution?.workflowId ?? "")
      .signal(SIGNALS.spent, job.id, toldUsd)
      .catch(() => {});
  };
  const files = filesAt(folder);
  const hasBegun = Boolean(statSync(files.eventsFile, { throwIfNoEntry: false })?.size);
  if (job.repo === undefined) mkdirSync(folder, { recursive: true });
  worker.onJob(job.id, undefined);
  const outcome = await runJob(
    {
      ...job,
      cwd: job.repo === undefined ? folder : job.cwd,
      options: { ...job.options, ...worker.options } as SessionOptions,
    },
    {
      folder,
      files,
      wanted: {
        branch: pulse.branch ?? `reins/${batch}/${safeName(job.id)}`,
        isOwn: pulse.branch !== undefined,
      },
      hasBegun,
      onBranch: (branch) => context.heartbeat(Object.assign(pulse, { branch })),
      sessionId: pulse.sessionId,
      place: pulse.place,
      limits,
      leftUsd: left,
      signal: context.cancellationSignal,
      onSession: ({ sessionId, place, agent }) => context.heartbeat(Object.assign(pulse, { sessionId, place, agent })),
      onCost(costUsd) {
        pulse.costUsd += costUsd;
        tell();
      },
      onActivity: (activity) => void Object.assign(pulse, { activity }),
    },
  );
  worker.onJob(job.id, outcome);
  const { error, status } = outcome;
  if (status === "interrupted" && context.cancellationSignal.aborted && !context.cancellationDetails?.cancelRequested)
    throw ApplicationFailure.retryable("The worker stopped, so another takes the job up.");
  const nextRetryDelay = retryDelayMs(outcome, info.attempt);
  if (error && nextRetryDelay !== undefined)
    throw ApplicationFailure.create({ type: error.code, message: error.message.slice(0, 1000), nextRetryDelay });
  return {
    ...pulse,
    outcome: shrink(error?.retryable ? { ...outcome, status: "failed" } : outcome),
    stopsBatch: stopsBatch(error),
  };
}
