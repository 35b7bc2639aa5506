import type { ClientConnectConfig } from "@temporalio/envconfig";
import { messageOf, ReinsError } from "../core/errors.ts";

/** Where Temporal is. TLS and the API key come from its own `TEMPORAL_*` variables and `temporal.toml`. */
export interface TemporalTarget {
  /** `host:port`. */
  address: string;
  /** Default: `TEMPORAL_NAMESPACE`, or `default`. */
  namespace?: string | undefined;
  /** Default: `reins`. */
  taskQueue?: string | undefined;
}

export interface Settings {
  connection: ClientConnectConfig["connectionOptions"];
  namespace: string;
  taskQueue: string;
}

/** Waits for the import of one of the optional packages. */
export function optional<Module>(loading: Promise<Module>): Promise<Module> {
  return loading.catch((cause: unknown) => {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_MODULE_NOT_FOUND") throw cause;
    const names = ["activity", "client", "envconfig", "worker", "workflow"].map((name) => `@temporalio/${name}`);
    throw new ReinsError(
      "unsupported",
      `Temporal needs its SDK. Install it beside reins: npm install ${names.join(" ")}`,
      { cause },
    );
  });
}

export async function settingsFor(target: TemporalTarget): Promise<Settings> {
  const { address, namespace, taskQueue = "reins" } = target ?? {};
  if (typeof address !== "string" || !/^[^/\s]+$/.test(address))
    throw new ReinsError("invalid_options", "The address of Temporal must be host:port, such as localhost:7233.");
  const usual = (await optional(import("@temporalio/envconfig"))).loadClientConnectConfig();
  return {
    connection: { ...usual.connectionOptions, address },
    namespace: namespace ?? usual.namespace ?? "default",
    taskQueue,
  };
}

export function unreachable({ connection, namespace }: Settings, cause: unknown): ReinsError {
  const message = `Temporal at ${connection.address} (namespace ${namespace}) failed: ${messageOf(cause)}. Check the address, the namespace and the TEMPORAL_* variables.`;
  return new ReinsError("start_failed", message, { cause, retryable: true });
}
