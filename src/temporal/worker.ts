import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { JobRecord } from "../batch/api.ts";
import { USUAL_CONCURRENCY } from "../batch/local.ts";
import { compact } from "../support/json.ts";
import { onAbort } from "../support/waiting.ts";
import type { CommonOptions } from "../index.ts";
import { shippedFile } from "../process/shipped-file.ts";
import { refuse, sessionProblems } from "../session/plan/check-options.ts";
import { optional, settingsFor, type TemporalTarget, unreachable } from "./connection.ts";

/** The options of a session that belong to a machine, and so are a worker's and never a batch's. */
export interface WorkerOptions
  extends Pick<
    CommonOptions,
    | "env"
    | "inheritEnv"
    | "configDir"
    | "commandPrefix"
    | "tools"
    | "mcpServers"
    | "hooks"
    | "hookSettings"
    | "onPermission"
    | "onQuestion"
  > {
  temporal: TemporalTarget;
  /** How many jobs it runs at once. Default: 4. */
  concurrency?: number | undefined;
  /** The folder of its clones. Default: `.reins/worker`. */
  state?: string | undefined;
  /** Stops it. Its running jobs go to another worker. */
  signal?: AbortSignal | undefined;
  /** Is told once it serves, and then of each attempt's start and end. */
  onProgress?:
    | ((
        event:
          | { type: "started"; taskQueue: string }
          | { type: "job_started"; id: string }
          | { type: "job_ended"; id: string; status: JobRecord["status"] },
      ) => void)
    | undefined;
}

/** Serves batches until the signal fires. Whoever may start workflows on its task queue can run commands here. */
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
    folder: resolve(state),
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
      workflowsPath: shippedFile("workflow", import.meta.url),
      maxConcurrentActivityTaskExecutions: concurrency,
      // A cancellation arrives only in the reply to a heartbeat.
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
