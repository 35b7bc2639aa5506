// A runner's claim on a batch's folder, and how others tell whether that runner lives.

import { closeSync, fstatSync, openSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { systemTable } from "../../process/process-table.ts";
import { num, obj, parseObject, str } from "../../support/json.ts";

/** Where a process id has a meaning. Containers can share a host name, and machines a namespace's number. */
interface Place {
  host: string | undefined;
  boot: string | undefined;
  pidNamespace: string | undefined;
}

export interface Claim extends Place {
  /** 0 if the folder has never been claimed. */
  number: number;
  /** Absent once the claim is released. */
  pid: number | undefined;
  startedAt: number | undefined;
  mark: string | undefined;
  /** Its runner touches the file while it lives. Those of version 1 did not. */
  isTouched: boolean;
  /** By its runner's clock. */
  touchedAt: number;
}

export const claimPath = (state: string, number: number): string => join(state, `runner-${number}.json`);

function here(): Place {
  const host = hostname();
  try {
    const boot = readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    return { host, boot, pidNamespace: readlinkSync("/proc/self/ns/pid") };
  } catch {
    return { host, boot: undefined, pidNamespace: undefined }; // Only Linux has them.
  }
}

/** The text of this process's claim. */
export function ownClaim(mark: string): string {
  const { pid } = process;
  return JSON.stringify({ formatVersion: 2, pid, startedAt: systemTable.get(pid)?.startedAt, ...here(), mark });
}

/** Opening a file makes a network file system ask its server, where `stat` may answer from a cache. */
function readFresh(path: string): { text: string; touchedAt: number } {
  const file = openSync(path, "r");
  try {
    return { text: readFileSync(file, "utf8"), touchedAt: fstatSync(file).mtimeMs };
  } finally {
    closeSync(file);
  }
}

export function lastClaim(state: string): Claim {
  const number = Math.max(0, ...readdirSync(state).map((name) => Number(/^runner-(\d+)\.json$/.exec(name)?.[1] ?? 0)));
  const { text, touchedAt } = number > 0 ? readFresh(claimPath(state, number)) : { text: "", touchedAt: 0 };
  const { formatVersion, pid, startedAt, host, boot, pidNamespace, mark } = obj(parseObject(text));
  return {
    number,
    pid: num(pid),
    startedAt: num(startedAt),
    host: str(host),
    boot: str(boot),
    pidNamespace: str(pidNamespace),
    mark: str(mark),
    isTouched: formatVersion !== undefined,
    touchedAt,
  };
}

/** What this process's table says of a claim's runner. Of one that is `elsewhere`, only the touches tell. */
export function runnerOf(claim: Claim): "alive" | "gone" | "elsewhere" {
  const { pid, startedAt, isTouched } = claim;
  if (pid === undefined) return "gone";
  const { host, boot, pidNamespace } = here();
  const isVisible = claim.host === host && startedAt !== undefined;
  if (isTouched && !(isVisible && claim.boot === boot && claim.pidNamespace === pidNamespace)) return "elsewhere";
  return isVisible && systemTable.get(pid)?.startedAt === startedAt ? "alive" : "gone";
}

/** Whether the claim's times come from this machine's clock. */
export const sharesClock = ({ boot }: Claim): boolean => boot !== undefined && boot === here().boot;
