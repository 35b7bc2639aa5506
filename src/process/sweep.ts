import { setTimeout as delay } from "node:timers/promises";
import type { Family } from "./family.ts";
import { lookAtProcesses, systemTable } from "./process-table.ts";

const GRACE_MS = 1000;
const POLL_MS = 20;
const MOST_FREEZE_ROUNDS = 50;

/** Sends a signal to processes that may have just exited. */
function signalAll(pids: readonly number[], signal: NodeJS.Signals): void {
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // Gone already.
    }
  }
}

/** Ends every process of a family: asks, waits a second, then forces. */
export async function sweep(family: Family): Promise<void> {
  const members = family.find(await lookAtProcesses());
  if (members.length === 0) return;
  signalAll(members, "SIGTERM");
  if (await emptiesWithin(family, GRACE_MS)) return;

  // Stopped processes cannot fork, so freezing until no new one appears leaves none to slip past the kill.
  const frozen = new Set<number>();
  for (let round = 0; round < MOST_FREEZE_ROUNDS; round++) {
    const fresh = family.find(systemTable).filter((pid) => !frozen.has(pid));
    if (fresh.length === 0) break;
    signalAll(fresh, "SIGSTOP");
    for (const pid of fresh) frozen.add(pid);
  }
  signalAll(family.find(systemTable), "SIGKILL");
  await emptiesWithin(family, GRACE_MS);
}

async function emptiesWithin(family: Family, ms: number): Promise<boolean> {
  for (const deadline = performance.now() + ms; performance.now() < deadline; ) {
    await delay(POLL_MS);
    if (family.find(await lookAtProcesses()).length === 0) return true;
  }
  return false;
}
