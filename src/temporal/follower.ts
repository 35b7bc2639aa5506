import { setTimeout as delay } from "node:timers/promises";
import { type Client, defaultPayloadConverter } from "@temporalio/client";
import type { ReadJob } from "../batch/input/read-job.ts";
import type { Run } from "../batch/run.ts";
import type { JobInput, JobOutput, Pulse } from "./protocol.ts";

const LOOK_MS = 1000;
const BACKING_OFF_MS = 2000;

type Payloads = { payloads?: object[] | null } | null | undefined;
type Time = { seconds?: unknown; nanos?: number | null } | null | undefined;

function firstOf<Value>(given: Payloads): Value | undefined {
  const payload = given?.payloads?.[0];
  return payload && defaultPayloadConverter.fromPayload<Value>(payload);
}

const dateOf = (time: Time): Date => new Date(Number(time?.seconds ?? 0) * 1000 + (time?.nanos ?? 0) / 1e6);

/** Copies what happens on Temporal into the journal. It reads histories and heartbeats, so it needs no worker. */
export class Follower {
  readonly #client: Client;
  readonly #run: Run;
  readonly #jobs: Map<string, ReadJob>;
  /** The job of each open activity of a page, by the activity's id and by that of the event that scheduled it. */
  readonly #open = new Map<string, ReadJob>();
  readonly #startedAt = new Map<ReadJob, Date>();
  #toldOfNoWorker = false;

  constructor(client: Client, run: Run) {
    this.#client = client;
    this.#run = run;
    this.#jobs = new Map(run.plan.jobs.map((job) => [job.id, job]));
  }

  /** Resolves when the page's workflow has closed, with whether it completed. */
  async follow(workflowId: string, taskQueue: string): Promise<boolean> {
    const { workflowService, options } = this.#client;
    const target = { namespace: options.namespace, execution: { workflowId } };
    const closed = new AbortController();
    const watching = (async () => {
      while (await delay(LOOK_MS, true, { signal: closed.signal }).catch(() => false))
        await this.#look(target, taskQueue).catch(() => {});
    })();
    let completed = false;
    try {
      let nextPageToken: Uint8Array | undefined;
      do {
        const page = await workflowService.getWorkflowExecutionHistory({
          ...target,
          waitNewEvent: true,
          ...(nextPageToken && { nextPageToken }),
        });
        for (const event of page.history?.events ?? []) {
          const { activityTaskScheduledEventAttributes: scheduled, activityTaskStartedEventAttributes: started } =
            event;
          const job = scheduled && this.#jobs.get(firstOf<JobInput>(scheduled.input)?.job.id ?? "");
          if (job) this.#open.set(`event ${event.eventId}`, job).set(`${scheduled.activityId}`, job);
          const begun = started && this.#open.get(`event ${started.scheduledEventId}`);
          if (begun) this.#startedAt.set(begun, dateOf(event.eventTime));
          const done = event.activityTaskCompletedEventAttributes;
          const lost = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
          const ending = done ?? lost ?? event.activityTaskCanceledEventAttributes;
          const ended = ending && this.#open.get(`event ${ending.scheduledEventId}`);
          if (ended) this.#end(ended, firstOf<JobOutput>(done?.result), lost?.failure, dateOf(event.eventTime));
          completed ||= Boolean(event.workflowExecutionCompletedEventAttributes);
        }
        nextPageToken = page.nextPageToken;
      } while (nextPageToken.length > 0);
    } finally {
      closed.abort();
      await watching;
      this.#open.clear();
    }
    return completed;
  }

  async #look(target: { namespace: string; execution: { workflowId: string } }, name: string): Promise<void> {
    const [run, { workflowService }] = [this.#run, this.#client];
    const { pendingActivities } = await workflowService.describeWorkflowExecution(target);
    for (const { activityId, heartbeatDetails, scheduledTime, lastFailure } of pendingActivities) {
      const [job, pulse] = [this.#open.get(`${activityId}`), firstOf<Pulse>(heartbeatDetails)];
      if (job === undefined || pulse === undefined || run.ledger.remoteEnded.has(job.id)) continue;
      this.#notePulse(job, pulse);
      const waits = lastFailure && dateOf(scheduledTime).getTime() > Date.now() + BACKING_OFF_MS;
      run.tell({
        type: "job_activity",
        id: job.id,
        activity: waits ? `waiting to retry: ${lastFailure.message}` : (pulse.activity ?? "starting"),
      });
    }
    if (this.#toldOfNoWorker || run.ledger.totals.running > 0) return;
    this.#toldOfNoWorker = true;
    const { pollers } = await workflowService.describeTaskQueue({ namespace: target.namespace, taskQueue: { name } });
    if (pollers.length === 0)
      run.tell({
        type: "warning",
        message: `No worker serves the task queue "${name}" yet. Start one with: reins worker`,
      });
  }

  #notePulse(job: ReadJob, { costUsd, sessionId, place, agent, branch }: Pulse): void {
    const [run, { id }] = [this.#run, job];
    const at = this.#startedAt.get(job);
    if (run.ledger.job(id).status !== "running") run.started(job, at);
    if (branch !== undefined && branch !== run.ledger.job(id).branch) run.note({ type: "branch", job: id, branch }, at);
    if (sessionId !== undefined && sessionId !== run.ledger.job(id).sessionId)
      run.note({ type: "session", job: id, sessionId, place, agent }, at);
    const moreUsd = costUsd - (run.ledger.remoteCosts.get(id) ?? 0);
    if (moreUsd > 1e-10) run.note({ type: "cost", job: id, costUsd: moreUsd }, at);
  }

  #end(
    job: ReadJob,
    output: JobOutput | undefined,
    failure: { message?: string | null } | null | undefined,
    at: Date,
  ): void {
    const run = this.#run;
    // An earlier run may have copied it, and one that was cancelled in the queue never began.
    const hasBegun = output ?? failure ?? run.ledger.job(job.id).status === "running";
    if (hasBegun && !run.ledger.remoteEnded.has(job.id)) {
      this.#notePulse(job, output ?? { costUsd: 0 });
      const error = {
        code: "agent_crashed",
        message: `No worker finished the job: ${failure?.message}`,
        retryable: false,
      } as const;
      run.ended(job.id, output?.outcome ?? (failure ? { status: "failed", error } : { status: "interrupted" }), at);
    }
    this.#startedAt.delete(job);
  }
}
