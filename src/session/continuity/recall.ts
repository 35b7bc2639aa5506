import type { TranscriptTurn } from "../../core/types.ts";
import { listPast, readPast } from "../../history/past.ts";
import type { Runtime } from "../runtime.ts";

/** The turns that a resumed or forked session had before it was started, from its agent's own store. */
export async function recall({ plan, connection, signal }: Runtime): Promise<TranscriptTurn[]> {
  const { driver, driverOptions, options, command } = plan;
  const store = { ...driverOptions, command: () => command, profile: options.profile, signal };
  const own = connection.info.sessionId;
  const latestOther = async (): Promise<string> =>
    (await listPast(driver, store, 2)).find(({ id }) => id !== own)?.id ?? own;
  // Some agents store a copy only with its first turn, so the original is read.
  const id = driverOptions.history?.fork ? (driverOptions.history.id ?? (await latestOther())) : own;
  const { earlier, turns } = await readPast(driver, store, id);
  return [...earlier, ...turns.slice(0, options.forkAt)];
}
