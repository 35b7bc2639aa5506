import { existsSync } from "node:fs";
import { ReinsError } from "../../core/errors.ts";
import type { AgentName, ListSessionsOptions, SessionEntry } from "../../core/types.ts";
import type { Driver } from "../../driver/contract.ts";
import { isoTime } from "../../driver/past/turn-events.ts";
import { listPast } from "../../history/past.ts";
import { invalidOptions, named, say } from "../../support/problems.ts";
import { maskedError } from "./masking.ts";
import { realPath, storeFor } from "./options.ts";

const LONGEST_TITLE = 100;

/** One line. Secrets are masked before this, since a cut could leave half of one. */
function titleOf(text: string): string {
  const characters = [...text.trimStart().slice(0, 4000).replace(/\s+/g, " ").trimEnd()];
  return characters.length > LONGEST_TITLE
    ? `${characters.slice(0, LONGEST_TITLE - 1).join("")}…`
    : characters.join("");
}

async function sessionsOf(agent: AgentName, driver: Driver, options: ListSessionsOptions): Promise<SessionEntry[]> {
  const { store, secrets } = storeFor(driver, options);
  const sessions = await listPast(driver, store, options.limit ?? Number.POSITIVE_INFINITY).catch((error) => {
    throw maskedError(error, secrets);
  });
  return sessions.map(({ id, title, updatedAt }) => ({
    agent,
    id,
    cwd: store.cwd,
    title: titleOf(secrets.mask(title)),
    updatedAt: isoTime(updatedAt) ?? new Date(0).toISOString(),
  }));
}

/** The newest sessions of these agents. Unless the options name the agent, a store that fails is only a warning. */
export async function listStored(
  drivers: readonly (readonly [AgentName, Driver])[],
  options: ListSessionsOptions,
): Promise<SessionEntry[]> {
  const lists = await Promise.allSettled(drivers.map(([agent, driver]) => sessionsOf(agent, driver, options)));
  const entries = lists.flatMap((list) => {
    if (list.status === "fulfilled") return list.value;
    const error: unknown = list.reason;
    if (options.agent !== undefined || !(error instanceof ReinsError) || error.code === "aborted") throw error;
    if (error.code !== "binary_not_found") options.onWarning?.(error.message);
    return [];
  });
  if (entries.length === 0 && !existsSync(realPath(options.cwd)))
    throw invalidOptions(say`${named("cwd", "cwd")}: "${`${options.cwd}`}" is not a directory, and has no sessions.`);
  return entries.sort((a, b) => Date.parse(b.updatedAt) - Date.parse(a.updatedAt)).slice(0, options.limit);
}
