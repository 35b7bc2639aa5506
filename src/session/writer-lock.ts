// Some agents keep a session as a chain of messages, and read only the newest branch. With two writers, a turn is lost.
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ReinsError } from "../core/errors.ts";
import { sessionInUse } from "../driver/kit/failures.ts";
import { stateFolder } from "../files/state-folder.ts";
import { systemTable } from "../process/process-table.ts";
import type { Plan } from "./plan/plan.ts";

/**
 * Claims a session for this process, and returns a function that gives it up. Each claim is an empty file, whose name
 * says which process made it. A claim is made before the others are read, so of two at once neither gets through unseen.
 */
export function claimSession(
  { driver, driverOptions }: Plan,
  sessionId: string,
  writers: readonly { pid: number; startedAt: number }[],
): () => void {
  const inUse = (pid: string): ReinsError =>
    sessionInUse(sessionId, `in process ${pid}, and ${driver.displayName} would lose a turn of one of the two`);
  // One with a mark is an agent of reins, perhaps this very one, and its claim speaks for it.
  const foreign = writers.find(
    ({ pid, startedAt }) => systemTable.get(pid)?.startedAt === startedAt && systemTable.marksOf(pid).length === 0,
  );
  if (foreign !== undefined) throw inUse(`${foreign.pid}`);

  const folder = join(stateFolder(driverOptions), "open-sessions");
  const session = createHash("sha256").update(`${driver.program?.binary} ${sessionId}`).digest("hex").slice(0, 24);
  const own = [session, process.pid, systemTable.get(process.pid)?.startedAt, randomUUID()].join("_");
  const remove = (name: string): void => rmSync(join(folder, name), { force: true });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(folder, own), "");
  // One host may hold thousands of claims, so each process is looked up once.
  const starts = new Map<string, string>();
  for (const name of readdirSync(folder).filter((one) => one !== own)) {
    const [claimed, pid = "", startedAt] = name.split("_");
    if (!starts.has(pid)) starts.set(pid, `${systemTable.get(Number(pid))?.startedAt}`);
    if (starts.get(pid) !== startedAt) remove(name);
    else if (claimed === session) {
      remove(own);
      throw inUse(`${pid}`);
    }
  }
  return () => remove(own);
}
