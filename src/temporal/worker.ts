import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { USUAL_CONCURRENCY } from "../batch/local.ts";
import type { WorkerOptions } from "../core/entries/temporal.ts";
import { packageFolder } from "../process/own-runtime.ts";
import { sessionProblems } from "../session/plan/check-options.ts";
import { compact } from "../support/json.ts";
import { refuse, unsupported } from "../support/problems.ts";
import { onAbort } from "../support/waiting.ts";
import { optional, settingsFor, unreachable } from "./connection.ts";

/**
 * Runs jobs from a Temporal task queue until `signal` fires. Anyone who can start workflows on that queue can run
 * commands on this machine.
 */
export async function runWorker(given: WorkerOptions): Promise<void> {
  const {
    temporal,
    concurrency = USUAL_CONCURRENCY,
    state = join(".reins", "worker"),
    signal,
    onProgress,
    ...session
  } = given;
  refuse(sessionProblems(session));
  const folder = packageFolder();
  if (folder === undefined)
    throw unsupported(
      "A worker cannot run from a bundle, since Temporal compiles its workflow from a file. Mark reins as external.",
    );
  const settings = await settingsFor(temporal);
  const [{ DefaultLogger, NativeConnection, Runtime, Worker }, { activitiesFor }] = await optional(
    Promise.all([import("@temporalio/worker"), import("./activity.ts")]),
  );
  try {
    // Its defaults print, and take over the process's signals.
    Runtime.install({
      logger: new DefaultLogger("ERROR", () => {}),
      shutdownSignals: [],
      telemetryOptions: { logging: { forward: {} } },
    });
  } catch {
    // The program has set its own up.
  }
  if (mkdirSync(state, { recursive: true })) writeFileSync(join(state, ".gitignore"), "*\n");
  // No job needs the worker's own login.
  const own = Object.keys(process.env).filter((name) => name.startsWith("TEMPORAL_"));
  const env = { ...Object.fromEntries(own.map((name) => [name, undefined])), ...session.env };
  const activities = activitiesFor({
    folder: realpathSync(state),
    options: compact({ ...session, env }),
    onJob: (id, outcome) =>
      onProgress?.(outcome ? { type: "job_ended", id, status: outcome.status } : { type: "job_started", id }),
  });
  const fail = (error: unknown): Promise<never> => Promise.reject(unreachable(settings, error));
  const connection = await NativeConnection.connect(settings.connection).catch(fail);
  try {
    const { namespace, taskQueue } = settings;
    const worker = await Worker.create({
      connection,
      namespace,
      taskQueue,
      activities,
      workflowsPath: join(folder, "dist", "temporal", "workflow.js"),
      maxConcurrentActivityTaskExecutions: concurrency,
      // The activity paces its own heartbeats. The default would hold back a new session's id, and delay a cancellation.
      maxHeartbeatThrottleInterval: "1 second",
    }).catch(fail);
    const serving = worker.run();
    const forget = onAbort(signal, () => worker.getState() === "RUNNING" && worker.shutdown());
    onProgress?.({ type: "started", taskQueue });
    await serving.catch(fail).finally(forget);
  } finally {
    await connection.close();
  }
}
