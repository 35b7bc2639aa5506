import { existsSync } from "node:fs";
import { type Batch, type BatchOptions, type PlannedJob, readBatch } from "../../batch/index.ts";
import { type AgentName, loadSchema, ReinsError } from "../../index.ts";
import type { TemporalTarget } from "../../temporal/index.ts";
import { runnableDefinition } from "../commands/definitions.ts";
import { EXIT } from "../exit-codes.ts";
import type { BatchFlags } from "../input/flags.ts";
import { optionalPrompt } from "../input/prompt.ts";
import { chooseAgent, turnOptions } from "../input/session-options.ts";
import { report } from "../report.ts";
import { type Outputs, table } from "../terminal/output.ts";
import { brief, shortPath } from "../terminal/wording.ts";
import { Display } from "./display.ts";

function targetOf({ temporal, namespace, taskQueue }: BatchFlags): TemporalTarget | undefined {
  if (temporal !== undefined) return { address: temporal, namespace, taskQueue };
  if ((namespace ?? taskQueue) !== undefined)
    throw new ReinsError("invalid_options", "--namespace and --task-queue need --temporal.");
  return undefined;
}

/** The first Ctrl-C fires the signal, and the second quits. */
export function stoppable(onStop: () => void): AbortSignal {
  const stop = new AbortController();
  const onSignal = (): void => {
    // The process guards end whatever is left.
    if (stop.signal.aborted) process.exit(EXIT.interrupted);
    onStop();
    stop.abort();
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  return stop.signal;
}

function rivalOf(text: string): { agent: AgentName; model: string | undefined } {
  const [agent, ...model] = text.trim().split(":");
  return { agent: agent as AgentName, model: model.length > 0 ? model.join(":") : undefined };
}

async function optionsOf(flags: BatchFlags): Promise<BatchOptions> {
  const definition =
    (flags.agentName ?? flags.agentFile) === undefined ? undefined : await runnableDefinition(undefined, flags);
  // The jobs may each name their own.
  const chosen = await chooseAgent(flags, undefined, definition?.agent).catch((error: unknown) =>
    flags.agent ? Promise.reject(error) : undefined,
  );
  const agents = flags.agent?.includes(",") ? flags.agent.split(",").map(rivalOf) : undefined;
  const agent = agents ? undefined : chosen;
  const prompt = await optionalPrompt(flags);
  const { concurrency, state, worktree, verify, verifyRetries, retryFailed, maxJobCost } = flags;
  const { limit, base, commitMessage, setup } = flags;
  return {
    ...turnOptions(agent as AgentName, { ...flags, maxCost: maxJobCost as number }, definition),
    ...{ definition, prompt, concurrency, state, worktree, verify, verifyRetries, retryFailed },
    ...{ agents, limit, base, commitMessage, setup },
    output: flags.schema === undefined ? undefined : await loadSchema(flags.schema),
    variables: flags.var,
    verifyTimeoutMs: flags.verifyTimeout,
    maxCostUsd: flags.maxCost,
  };
}

function showPlan(jobs: PlannedJob[], { out }: Outputs, json: boolean | undefined): number {
  if (json) for (const job of jobs) out.json(job);
  const rows = jobs.map(({ action, id, agent, model = "", repo, cwd = ".", prompt }) =>
    [action, id, `${agent} ${model}`.trim(), repo ?? shortPath(cwd, process.cwd()), brief(prompt, 60)].map((cell) =>
      out.paint(cell),
    ),
  );
  if (!json) for (const line of table(rows)) out.line(line);
  const pushing = jobs.filter(({ pushes }) => pushes).length;
  if (pushing > 0 && !json)
    out.line(
      `${pushing} of these jobs will push a branch reins/<batch>/<id> to their repo if they change anything, also if they fail.`,
    );
  return EXIT.completed;
}

/** Shows a run as it goes, and sums it up. `isDone` says whether the command has done what was asked. */
async function follow(
  outputs: Outputs,
  flags: BatchFlags,
  start: (watching: Pick<BatchOptions, "signal" | "onProgress">) => Promise<Batch>,
  isDone: (batch: Batch) => boolean,
): Promise<number> {
  const display = new Display(outputs, flags.json ?? false);
  const signal = stoppable(() => display.say("Stopping. Press Ctrl-C again to quit at once."));
  const batch = await start({ signal, onProgress: (event, totals) => display.show(event, totals) }).finally(() =>
    display.close(),
  );
  display.summarise(batch, flags);
  if (isDone(batch)) return EXIT.completed;
  return signal.aborted ? EXIT.interrupted : EXIT.failed;
}

const isSound = ({ failed, stoppedBy }: Batch): boolean => failed === 0 && stoppedBy === undefined;

export function retry(ids: string[], flags: BatchFlags): Promise<number> {
  return report(flags, async (outputs) => {
    const { state, onTemporal, completed, total } = await readBatch(flags.state);
    if (ids.length === 0 && completed === total)
      outputs.err.line("No job has failed. To run a completed one again, name it.");
    const { retryBatch } = await (onTemporal ? import("../../temporal/index.ts") : import("../../batch/index.ts"));
    const options = {
      state,
      jobs: ids,
      prompt: await optionalPrompt(flags),
      concurrency: flags.concurrency,
      maxCostUsd: flags.maxCost,
    };
    const isDone = (batch: Batch): boolean => {
      if (ids.length === 0 || batch.stoppedBy) return isSound(batch);
      for (const { id, status } of batch.jobs()) if (ids.includes(id) && status !== "completed") return false;
      return true;
    };
    return follow(outputs, flags, (watching) => retryBatch({ ...options, ...watching }), isDone);
  });
}

export function run(file: string, flags: BatchFlags): Promise<number> {
  return report(flags, async (outputs) => {
    if (/^\w+$/.test(file) && !existsSync(file))
      throw new ReinsError(
        "invalid_file",
        `${file} does not exist. Give a jobs file, or one of: list, status, show, log, diff, retry, push, clean, report.`,
      );
    const temporal = targetOf(flags);
    const options = { ...(await optionsOf(flags)), ...(temporal && { temporal }) } as BatchOptions & {
      temporal: TemporalTarget;
    };
    const { planBatch, runBatch } = await (temporal
      ? import("../../temporal/index.ts")
      : import("../../batch/index.ts"));
    if (flags.dryRun) {
      const display = new Display(outputs, flags.json ?? false);
      const jobs = await planBatch(file, { ...options, onProgress: (event, totals) => display.show(event, totals) });
      return showPlan(jobs, outputs, flags.json);
    }
    const isDone = (batch: Batch): boolean =>
      batch.completed === batch.total || (flags.limit !== undefined && isSound(batch));
    return follow(outputs, flags, (watching) => runBatch(file, { ...options, ...watching }), isDone);
  });
}

export function work(flags: BatchFlags): Promise<number> {
  return report(flags, async ({ err }) => {
    const { runWorker } = await import("../../temporal/index.ts");
    await runWorker({
      temporal: targetOf(flags) as TemporalTarget,
      concurrency: flags.concurrency,
      state: flags.state,
      hookSettings: flags.hooks,
      mcpServers: flags.mcpConfig,
      signal: stoppable(() => err.line("Stopping. The running jobs go to another worker.")),
      onProgress: (event) =>
        err.line(
          err.paint(
            event.type === "started"
              ? `Serving the task queue ${event.taskQueue}.`
              : `${event.type === "job_ended" ? event.status : "running"} ${event.id}`,
          ),
        ),
    });
    return EXIT.completed;
  });
}
