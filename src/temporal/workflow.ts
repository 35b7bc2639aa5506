// It runs in Temporal's sandbox, so it imports no other code of ours than the protocol.
import {
  ActivityCancellationType,
  type ActivityFailure,
  CancellationScope,
  condition,
  defineSignal,
  getExternalWorkflowHandle,
  isCancellation,
  proxyActivities,
  setHandler,
  type TimeoutFailure,
} from "@temporalio/workflow";
import { type Activities, type Baton, type JobOutput, type Page, type Pulse, SIGNALS } from "./protocol.ts";

const go = defineSignal<[Baton]>(SIGNALS.go);
const spent = defineSignal<[id: string, costUsd: number]>(SIGNALS.spent);

function runJob(job: Page["jobs"][number], { batch, capUsd }: Page, leftUsd: number | undefined): Promise<JobOutput> {
  return proxyActivities<Activities>({
    summary: job.id.slice(0, 100),
    startToCloseTimeout: "7 days",
    // Three of the activity's intervals, so that one lost heartbeat does not move a job.
    heartbeatTimeout: "30 seconds",
    // The activity decides on its own retries. This bounds those after a worker's death.
    retry: { maximumAttempts: 15, maximumInterval: "10 seconds" },
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  }).runReinsJob({ job, batch, capUsd, leftUsd });
}

/** Waits for its turn, runs its jobs, and hands on what has been spent. Each job's outcome is its activity's result. */
export async function reinsBatchPage(page: Page): Promise<Baton> {
  let baton: Baton | undefined;
  const costs = new Map<string, number>();
  const working = new CancellationScope();
  const spentUsd = (): number => [...costs.values()].reduce((sum, one) => sum + one, baton?.spentUsd ?? 0);
  const leftUsd = (): number | undefined => (page.capUsd === undefined ? undefined : page.capUsd - spentUsd());
  const count = (id: string, costUsd = 0): void => {
    costs.set(id, Math.max(costUsd, costs.get(id) ?? 0));
    if ((leftUsd() ?? 0) < 0) working.cancel();
  };
  setHandler(go, (given) => {
    baton ??= given;
  });
  setHandler(spent, count);
  await condition(() => baton !== undefined);

  let stoppedBy = baton?.stoppedBy;
  const waiting = [...page.jobs];
  async function lane(): Promise<void> {
    for (
      let job = waiting.shift();
      job && !stoppedBy && !working.consideredCancelled && (leftUsd() ?? 1) > 0;
      job = waiting.shift()
    ) {
      try {
        const { outcome, costUsd, stopsBatch } = await runJob(job, page, leftUsd());
        count(job.id, costUsd);
        if (stopsBatch) stoppedBy ??= outcome.error;
      } catch (error) {
        if (isCancellation(error)) return;
        count(
          job.id,
          (((error as ActivityFailure).cause as TimeoutFailure)?.lastHeartbeatDetails as Pulse | undefined)?.costUsd,
        );
      }
    }
  }
  await working.run(() => Promise.all(Array.from({ length: Math.min(page.concurrency, waiting.length) }, lane)));
  if (CancellationScope.current().consideredCancelled) await CancellationScope.current().cancelRequested;
  const handed = { spentUsd: spentUsd(), stoppedBy };
  if (page.next !== undefined) await getExternalWorkflowHandle(page.next).signal(go, handed);
  return handed;
}
