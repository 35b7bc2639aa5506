import type { Server } from "node:net";
import type { Environment } from "../process/environment.ts";
import type { Supervisor } from "../process/supervisor.ts";
import { say, unsupported } from "../support/problems.ts";
import type { Address } from "./hosts.ts";
import type { View } from "./view.ts";

/** An operating system's way to confine the commands of one session. */
export interface Jail {
  /** The simple command that runs bash with the arguments "$@" inside. */
  readonly entry: string;
  /** Makes the commands that start from now on see the disk so. */
  show(view: View): Promise<void>;
  /** Opens sockets at which commands can reach this process. A port that is left out is chosen. */
  listen(addresses: readonly Address[]): Promise<Server[]>;
  /** Whether a command, or a process that one left behind, still runs. */
  hasJobs(): boolean;
  /** Frees what the supervisor does not own. */
  close(): void;
}

export interface JailSite {
  /** Owns the jail's process and files. Its end is the end of every command. */
  supervisor: Supervisor;
  /** Its PATH has no folder that a command can write. */
  env: Environment;
  bash: string;
  signal: AbortSignal;
}

/** Rejects as `unsupported`, with the cause and the cure. Another system is one more case here. */
export async function openJail(site: JailSite): Promise<Jail> {
  if (process.platform === "linux") return (await import("./linux/bubblewrap.ts")).openBubblewrap(site);
  throw unsupported(say`{sandbox} needs Linux, and this is ${process.platform}. Run reins in a Linux virtual machine.`);
}
