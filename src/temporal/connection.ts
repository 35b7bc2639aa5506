import type { ClientConnectConfig } from "@temporalio/envconfig";
import type { TemporalTarget } from "../core/entries/temporal.ts";
import { ReinsError } from "../core/errors.ts";
import { messageOf } from "../support/errors.ts";
import { invalidOptions } from "../support/problems.ts";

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
    throw invalidOptions("The address of Temporal must be host:port, such as localhost:7233.");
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
