import { existsSync } from "node:fs";
import type { Batch, BatchOptions, PlannedJob } from "../../batch/index.ts";
import { type AgentName, loadSchema, ReinsError } from "../../index.ts";
import type { TemporalTarget } from "../../temporal/index.ts";
import { runnableDefinition } from "../commands/definitions.ts";
import { EXIT } from "../exit-codes.ts";
import type { BatchFlags } from "../input/flags.ts";
import { type Outputs, table } from "../terminal/output.ts";
import { report } from "../report.ts";
import { chooseAgent, turnOptions } from "../input/session-options.ts";
import { brief, shortPath } from "../terminal/wording.ts";
import { Display } from "./display.ts";

function targetOf({ temporal, namespace, taskQueue }: BatchFlags): TemporalTarget | undefined {
  if (temporal !== undefined) return { address: temporal, namespace, taskQueue };
  if ((namespace ?? taskQueue) !== undefined)
    throw new ReinsError("invalid_options", "--namespace and --task-queue need --temporal.");
  return undefined;
}

/** The first Ctrl-C fires the signal, and the second quits. */
function stoppable(onStop: () => void): AbortSignal {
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

async function optionsOf(flags: BatchFlags): Promise<BatchOptions> {
  const definition =
    (flags.agentName ?? flags.agentFile) === undefined ? undefined : await runnableDefinition(undefined, flags);
  // The jobs may each name their own.
  const agent = await chooseAgent(flags, undefined, definition?.agent).catch((error: unknown) =>
    flags.agent ? Promise.reject(error) : undefined,
  );
  const { prompt, concurrency, state, worktree, verify, verifyRetries, retryFailed, maxJobCost } = flags;
  return {
    ...turnOptions(agent as AgentName, { ...flags, maxCost: maxJobCost as number }, definition),
    ...{ definition, prompt, concurrency, state, worktree, verify, verifyRetries, retryFailed },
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
  return EXIT.completed;
}

export function run(file: string, flags: BatchFlags): Promise<number> {
  return report(flags, async (outputs) => {
    if (/^\w+$/.test(file) && !existsSync(file))
      throw new ReinsError("invalid_file", `${file} does not exist. Give a jobs file, or one of: status, report.`);
    const temporal = targetOf(flags);
    const display = new Display(outputs, flags.json ?? false);
    const signal = stoppable(() => display.say("Stopping. Press Ctrl-C again to quit at once."));
    const local: BatchOptions = {
      ...(await optionsOf(flags)),
      signal,
      onProgress: (event, totals) => display.show(event, totals),
    };
    const { planBatch, runBatch } = await (temporal
      ? import("../../temporal/index.ts")
      : import("../../batch/index.ts"));
    const options = { ...local, ...(temporal && { temporal }) } as BatchOptions & { temporal: TemporalTarget };
    if (flags.dryRun) return showPlan(await planBatch(file, options), outputs, flags.json);
    let batch: Batch;
    try {
      batch = await runBatch(file, options);
    } finally {
      display.close();
    }
    display.summarise(batch, flags.state !== undefined);
    if (batch.completed === batch.total) return EXIT.completed;
    return signal.aborted ? EXIT.interrupted : EXIT.failed;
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
