import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { Client, Connection, WorkflowNotFoundError } from "@temporalio/client";
import type { ReadJob } from "../batch/input/read-job.ts";
import { USUAL_CONCURRENCY } from "../batch/local.ts";
import type { Run } from "../batch/run.ts";
import { ReinsError } from "../core/errors.ts";
import { invalidOptions } from "../support/problems.ts";
import { after, onAbort } from "../support/waiting.ts";
import { type Settings, unreachable } from "./connection.ts";
import { Follower } from "./follower.ts";
import { inPages } from "./pages.ts";
import { type Baton, type Page, SIGNALS, WORKFLOW } from "./protocol.ts";

/** How long a cancelled batch is waited for. It needs a worker to stop. */
const CANCEL_MS = 60_000;

/** What the journal keeps of a chain of workflows. */
type Chain = { id: string; pages: number; namespace: string; taskQueue: string; isWhole: boolean };

const pageIds = ({ id, pages }: Chain): string[] => Array.from({ length: pages }, (_, index) => `${id}/${index + 1}`);

/** A page that has closed, or was never started, needs no telling. */
const unlessGone = (request: Promise<unknown>): Promise<unknown> =>
  request.catch((error: unknown) => (error instanceof WorkflowNotFoundError ? undefined : Promise.reject(error)));

/** Follows the chain that an earlier run left at work, then hands over whatever is still to do. */
export async function runRemotely(run: Run, settings: Settings): Promise<void> {
  const { ledger, plan } = run;
  const { namespace } = settings;
  // A page of history can pass gRPC's 4 MB, and the SDK's own higher limit does not take effect (seen in 1.28).
  const channelArgs = { "grpc.max_receive_message_length": 2 ** 27 };
  const connection = await Connection.connect({ ...settings.connection, channelArgs }).catch((error: unknown) =>
    Promise.reject(unreachable(settings, error)),
  );
  const client = new Client({ connection, namespace });
  const giveUp = new AbortController();
  // The client adds a listener for each call, and Node prints a warning past ten.
  setMaxListeners(0, giveUp.signal);
  try {
    await client.withAbortSignal(giveUp.signal, async () => {
      const earlier = ledger.remote as Chain | undefined;
      if (earlier && earlier.namespace !== namespace)
        throw invalidOptions(`The batch is still at work in the namespace ${earlier.namespace}. Give that one.`);
      if (earlier) await finish(client, run, earlier, giveUp);
      const jobs = run.unfinished;
      if (
        jobs.length === 0 ||
        (earlier && plan.options.limit) ||
        plan.options.signal?.aborted ||
        ledger.stoppedBy ||
        run.stopAtCap()
      )
        return;
      await finish(client, run, await submit(client, run, jobs, settings), giveUp);
      if (jobs.some(({ id }) => /^(pending|interrupted)$/.test(ledger.job(id).status))) run.stopAtCap();
    });
  } catch (error) {
    if (!giveUp.signal.aborted) throw error instanceof ReinsError ? error : unreachable(settings, error);
    run.tell({
      type: "warning",
      message: "No worker has confirmed the cancellation. The next run will collect what is left.",
    });
  } finally {
    await connection.close();
  }
}

async function submit(
  client: Client,
  run: Run,
  jobs: readonly ReadJob[],
  { namespace, taskQueue }: Settings,
): Promise<Chain> {
  const { plan, ledger } = run;
  const tasks = jobs.map((job) => {
    const { status, sessionId, place, fingerprint } = ledger.job(job.id);
    const resumes = status === "interrupted" && fingerprint === plan.fingerprintOf(job);
    // Paths of this machine mean nothing there.
    const task = run.taskOf(job);
    const { branch, isOwn } = run.branchOf(job.id);
    const options = { ...task.options, cwd: undefined };
    return {
      ...task,
      options,
      cwd: job.repo && job.cwd,
      worktree: false,
      ...(isOwn && { branch }),
      ...(resumes && { sessionId, place }),
    };
  });
  const pages = [...inPages(tasks)];
  const id = `reins/${ledger.name}/${randomBytes(4).toString("hex")}`;
  const chain = { id, pages: pages.length, namespace, taskQueue, isWhole: false };
  const ids = pageIds(chain);
  const { concurrency = USUAL_CONCURRENCY } = plan.options;
  // A namespace that does not exist must fail before the journal names it.
  await client.workflowService.describeTaskQueue({ namespace, taskQueue: { name: taskQueue } });
  run.note({ type: "remote", remote: chain });
  for (const [index, workflowId] of ids.entries()) {
    const page: Page = {
      batch: `${ledger.name}`,
      jobs: pages[index] ?? [],
      concurrency,
      capUsd: run.leftUsd,
      next: ids[index + 1],
    };
    await client.workflow.start(WORKFLOW, { workflowId, taskQueue, args: [page] });
  }
  run.note({ type: "remote", remote: { ...chain, isWhole: true } });
  return { ...chain, isWhole: true };
}

/** Sets a chain going, if it is not yet, and copies its outcomes until it has ended. */
async function finish(client: Client, run: Run, chain: Chain, giveUp: AbortController): Promise<void> {
  const ids = pageIds(chain);
  const cancels: (() => void)[] = [];
  const cancelAll = (): void => {
    cancels.push(after(CANCEL_MS, () => giveUp.abort()));
    for (const id of ids)
      client.workflow
        .getHandle(id)
        .cancel()
        .catch(() => {});
  };
  let followed = 0;
  try {
    // Nothing of a chain runs before all of it has been handed over.
    if (chain.isWhole) {
      await unlessGone(client.workflow.getHandle(ids[0] ?? "").signal(SIGNALS.go, { spentUsd: 0 } satisfies Baton));
      cancels.push(onAbort(run.plan.options.signal, cancelAll), onAbort(run.broken, cancelAll));
      const follower = new Follower(client, run);
      for (let goesOn = true; goesOn && followed < ids.length; followed++)
        goesOn = await follower.follow(ids[followed] ?? "", chain.taskQueue);
    }
    // A page that did not complete has passed nothing on, so the rest would wait for ever.
    for (const id of ids.slice(followed))
      await unlessGone(client.workflow.getHandle(id).terminate("The batch has stopped."));
    run.note({ type: "remote", remote: null });
  } finally {
    for (const cancel of cancels) cancel();
  }
}
