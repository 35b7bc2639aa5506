import type { CommonOptions } from "../types.ts";
import type { BatchOptions, JobRecord } from "./batch.ts";

/**
 * The Temporal server to use. TLS settings and the API key come from Temporal's `TEMPORAL_*` environment variables and
 * `temporal.toml`.
 */
export interface TemporalTarget {
  /** The server's address, as `host:port`. */
  address: string;
  /** The Temporal namespace. Default: `TEMPORAL_NAMESPACE`, or `default`. */
  namespace?: string | undefined;
  /** The task queue that connects batches and workers. Default: `reins`. */
  taskQueue?: string | undefined;
}

/**
 * The options of a batch on Temporal. Session options that belong in {@link WorkerOptions} are not accepted.
 * `concurrency` counts the jobs on all workers together.
 */
export interface TemporalBatchOptions extends BatchOptions {
  /** The Temporal server. */
  temporal: TemporalTarget;
}

/**
 * The options of {@link runWorker}. They include the session options that depend on the machine, which a batch on
 * Temporal cannot set.
 */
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
    | "onEvent"
  > {
  /** The Temporal server. */
  temporal: TemporalTarget;
  /** How many jobs the worker runs at once. Default: 4. */
  concurrency?: number | undefined;
  /** The directory for the worker's clones. Default: `.reins/worker`. */
  state?: string | undefined;
  /** Stops the worker when aborted. Its running jobs move to another worker. */
  signal?: AbortSignal | undefined;
  /** Called once the worker is ready, and then at the start and end of each attempt. */
  onProgress?:
    | ((
        event:
          | { type: "started"; taskQueue: string }
          | { type: "job_started"; id: string }
          | { type: "job_ended"; id: string; status: JobRecord["status"] },
      ) => void)
    | undefined;
}
