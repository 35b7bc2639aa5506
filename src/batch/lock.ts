// One runner at a time. Each claims the next number, which only one can create, so two never both take over a dead one.
import { linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ReinsError } from "../core/errors.ts";
import { num, obj, parseObject, str } from "../support/json.ts";
import { lookAtProcesses, MARK_PREFIX, systemTable } from "../process/process-table.ts";
import { digest } from "./input/fields.ts";

/** A dead runner's guards end its agents within seconds, and git finishes by itself. */
const LEFTOVERS_MS = 60_000;

const claimPath = (state: string, number: number): string => join(state, `runner-${number}.json`);

function lastClaim(state: string): { number: number; pid: number | undefined; mark: string | undefined } {
  const number = Math.max(0, ...readdirSync(state).map((name) => Number(/^runner-(\d+)\.json$/.exec(name)?.[1] ?? 0)));
  const {
    pid = 0,
    startedAt,
    host,
    mark,
  } = obj(number > 0 && parseObject(readFileSync(claimPath(state, number), "utf8")));
  const lives =
    host === hostname() && startedAt !== undefined && systemTable.get(num(pid) ?? 0)?.startedAt === startedAt;
  return { number, pid: lives ? num(pid) : undefined, mark: str(mark) };
}

export function hasRunner(state: string): boolean {
  return lastClaim(state).pid !== undefined;
}

export interface Lock {
  /** The variable that every process of the batch must carry. */
  mark: string;
  release(): void;
}

/** Resolves once this is the only runner, and nothing that an earlier one started is alive. */
export async function lockState(state: string, signal: AbortSignal | undefined): Promise<Lock> {
  const last = lastClaim(state);
  const busy = (who: string): ReinsError =>
    new ReinsError("invalid_options", `${who} is at work on ${state}. Wait for it, or stop it.`);
  if (last.pid !== undefined) throw busy(`Another runner (process ${last.pid})`);
  const mark = last.mark ?? `${MARK_PREFIX}BATCH_${digest([state, Date.now()], 16)}`;
  const [path, draft] = [claimPath(state, last.number + 1), join(state, `claim-${process.pid}`)];
  writeFileSync(
    draft,
    JSON.stringify({ pid: process.pid, startedAt: systemTable.get(process.pid)?.startedAt, host: hostname(), mark }),
  );
  try {
    linkSync(draft, path);
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === "EEXIST" ? busy("Another runner") : error;
  } finally {
    rmSync(draft);
  }
  const release = (): void => writeFileSync(path, JSON.stringify({ mark }));
  for (const deadline = Date.now() + LEFTOVERS_MS; last.number > 0 && !signal?.aborted; await delay(100)) {
    const table = await lookAtProcesses();
    const left = table.list().find(({ pid }) => table.isOurUsers(pid) && table.marksOf(pid).includes(mark));
    if (left === undefined) break;
    if (Date.now() < deadline) continue;
    release();
    throw busy(`Process ${left.pid}, which an earlier run started,`);
  }
  return { mark, release };
}
