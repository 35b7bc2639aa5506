import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ReinsError } from "../../core/errors.ts";
import type { DriverOptions, Host, StoredPlace } from "../../driver/contract.ts";
import { Follower } from "../../files/follow.ts";
import { messageOf } from "../../support/errors.ts";

const LOCKED = /database is locked|SqlError\/LockTimeout|SQLITE_BUSY/;
/** OpenCode writes its log a second at a time (seen in 1.19.5). */
const LOG_POLL_MS = 250;
const LOG_POLLS = 20;

/** Where OpenCode keeps its database and its log. */
export const dataFolder = ({ env, home }: StoredPlace): string =>
  join(env.XDG_DATA_HOME || join(home, ".local/share"), "opencode");

/** The error for a start that failed because another process held the database, if these words say so. */
export function lockedDatabase(output: string): ReinsError | undefined {
  const message = "OpenCode could not start: another process has locked its database. Try again.";
  return LOCKED.test(output) ? new ReinsError("start_failed", message, { retryable: true }) : undefined;
}

/** The same for a request that failed. Its reply holds only a reference, and the cause is in the log (seen in 1.19.5). */
export async function lockBehind(error: unknown, options: DriverOptions, host: Host): Promise<ReinsError | undefined> {
  const [reference] = /\berr_\w+/.exec(messageOf(error)) ?? [];
  if (reference === undefined) return undefined;
  const folder = join(dataFolder(options), "log");
  const logs = new Map<string, Follower>();
  let entry: string | undefined;
  const onLine = (line: string): void => {
    if (line.includes(reference)) entry = line;
  };
  for (let poll = 0; poll < LOG_POLLS && entry === undefined && existsSync(folder); poll++) {
    await delay(LOG_POLL_MS, undefined, { signal: host.signal });
    for (const name of readdirSync(folder).filter((one) => one.endsWith(".log"))) {
      const log = logs.get(name) ?? new Follower(join(folder, name), onLine);
      logs.set(name, log);
      while (log.read());
    }
  }
  return lockedDatabase(entry ?? "");
}
