// One runner at a time. Each claims the next number, which only one can create, so two never both take over a dead one.

import { randomUUID } from "node:crypto";
import { existsSync, linkSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ReinsError } from "../../core/errors.ts";
import { invalidFile } from "../../files/read-text.ts";
import { MARK_PREFIX, systemTable } from "../../process/process-table.ts";
import { messageOf } from "../../support/errors.ts";
import { invalidOptions } from "../../support/problems.ts";
import { digest } from "../input/fields.ts";
import { type Claim, claimPath, lastClaim, ownClaim, runnerOf, sharesClock } from "./claim.ts";

/** A dead runner's guards end its agents within seconds, and git finishes by itself. */
const LEFTOVERS_MS = 60_000;
const TOUCH_MS = 1000;
/** A runner elsewhere counts as dead once it has not touched its claim for this long. */
const SILENCE_MS = 15_000;
const LOOK_MS = 100;

const busy = (who: string, state: string): ReinsError =>
  invalidOptions(`${who} is at work on ${state}. Wait for it, or stop it.`);

/** It cannot wait for a touch, so for a runner on another machine it trusts that machine's clock. */
export function hasRunner(state: string): boolean {
  const claim = lastClaim(state);
  const runner = runnerOf(claim);
  return runner === "alive" || (runner === "elsewhere" && Math.abs(Date.now() - claim.touchedAt) < SILENCE_MS);
}

/** The reason of {@link Lock.lost}. */
class LockLost extends ReinsError {
  constructor(state: string) {
    super(
      "invalid_options",
      `Another runner has taken over ${state}, because this one did not respond for ${SILENCE_MS / 1000} seconds. This one has stopped.`,
    );
  }
}

export interface Lock {
  /** The variable that every process of the batch must carry. */
  mark: string;
  /** Fires if a runner elsewhere took this one for dead, as after a pause. The holder must stop, and write no more. */
  lost: AbortSignal;
  release(): void;
}

/** Resolves with the last claim once its runner is known to be gone. */
async function abandonedClaim(state: string, signal: AbortSignal | undefined): Promise<Claim> {
  const first = lastClaim(state);
  const runner = runnerOf(first);
  if (runner === "gone") return first;
  if (runner === "alive") throw busy(`Another runner (process ${first.pid})`, state);
  const silentMs = sharesClock(first) ? Math.max(0, Date.now() - first.touchedAt) : 0;
  for (const deadline = performance.now() + SILENCE_MS - silentMs; performance.now() < deadline; ) {
    await delay(LOOK_MS);
    if (signal?.aborted) throw new ReinsError("aborted", `The wait for the last runner of ${state} was interrupted.`);
    const { number, pid, touchedAt } = lastClaim(state);
    if (number !== first.number || pid === undefined) return abandonedClaim(state, signal);
    if (touchedAt !== first.touchedAt)
      throw busy(`Another runner (process ${pid} on ${first.host}, in another container or machine)`, state);
  }
  return first;
}

function claim(state: string, number: number, mark: string): Lock {
  const [path, draft] = [claimPath(state, number), join(state, `claim-${randomUUID()}`)];
  try {
    writeFileSync(draft, ownClaim(mark));
    linkSync(draft, path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") throw busy("Another runner", state);
    throw invalidFile(state, ` cannot be written: ${messageOf(error)}.`, error);
  } finally {
    rmSync(draft, { force: true });
  }
  const lost = new AbortController();
  const timer = setInterval(() => {
    if (existsSync(claimPath(state, number + 1))) return lost.abort(new LockLost(state));
    attempt(() => utimesSync(path, new Date(), new Date()));
  }, TOUCH_MS).unref();
  const release = (): void => {
    clearInterval(timer);
    attempt(() => writeFileSync(path, JSON.stringify({ mark })));
  };
  return { mark, lost: lost.signal, release };
}

/** A claim that cannot be written lapses by itself. What is wrong with the disk is for the journal to report. */
function attempt(write: () => void): void {
  try {
    write();
  } catch {}
}

/** Resolves once this is the only runner, and nothing that an earlier one started here is alive. */
export async function lockState(state: string, signal: AbortSignal | undefined): Promise<Lock> {
  const last = await abandonedClaim(state, signal);
  const lock = claim(state, last.number + 1, last.mark ?? `${MARK_PREFIX}BATCH_${digest([state, Date.now()], 16)}`);
  for (const deadline = Date.now() + LEFTOVERS_MS; last.number > 0 && !signal?.aborted; await delay(LOOK_MS)) {
    const [left] = systemTable.withMark(lock.mark);
    if (left === undefined) break;
    if (Date.now() < deadline) continue;
    lock.release();
    throw busy(`Process ${left}, which an earlier run started,`, state);
  }
  lock.lost.throwIfAborted();
  return lock;
}
