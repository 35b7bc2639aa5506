import type { ListSessionsOptions, ReadSessionOptions, SessionEntry, Transcript } from "../core/types.ts";
import { compact } from "../support/json.ts";
import { invalidOptions } from "../support/problems.ts";
import { agentNames, loadDriver } from "./registry.ts";

/** The account that each entry was listed from. It may hold secrets, so it is no field of the entry. */
const listedWith = new WeakMap<object, ReadSessionOptions>();

/**
 * Lists the sessions that the agents have stored for a directory, newest first. Includes sessions that reins did not
 * start. Calls no model.
 */
export async function listSessions(options: ListSessionsOptions = {}): Promise<SessionEntry[]> {
  if (typeof options !== "object" || options === null)
    throw invalidOptions('listSessions takes an object of options, such as { cwd: "." }.');
  const { agent, limit, signal, ...account } = options;
  const named = agent === undefined ? undefined : ([agent, await loadDriver(agent)] as const);
  (await import("../stored/sessions/options.ts")).checkOptions(options, named?.[1]);
  const all = async () => {
    const drivers = await Promise.all(agentNames.map(async (name) => [name, await loadDriver(name)] as const));
    return drivers.filter(([, { program, isVariant, sessions }]) => program && sessions && !isVariant);
  };
  const entries = await (await import("../stored/sessions/list.ts")).listStored(named ? [named] : await all(), options);
  for (const entry of entries) listedWith.set(entry, account);
  return entries;
}

/**
 * Reads a stored session as a transcript. Calls no model. An entry that {@link listSessions} returned is read with the
 * options of that call, unless `options` gives others. Rejects with `session_not_found` if there is no such session.
 */
export async function readSession(
  entry: Pick<SessionEntry, "agent" | "id"> & ReadSessionOptions,
  options: ReadSessionOptions = {},
): Promise<Transcript> {
  const { id, title, updatedAt, ...given } = (entry ?? {}) as SessionEntry;
  if (typeof id !== "string" || id === "")
    throw invalidOptions("readSession needs a session: an entry from listSessions, or { agent, id }.");
  if (typeof options !== "object" || options === null)
    throw invalidOptions("The second argument of readSession must be an object of options.");
  const all = { ...listedWith.get(entry), ...given, ...compact(options), agent: given.agent };
  const driver = await loadDriver(all.agent);
  (await import("../stored/sessions/options.ts")).checkOptions(all, driver);
  return (await import("../stored/sessions/read.ts")).readStored(driver, id, all);
}
