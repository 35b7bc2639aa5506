import type { DriverOptions, Host } from "../../../driver/contract.ts";
import { sessionNotFound } from "../../../driver/kit/failures.ts";
import { type JsonObject, obj, objects } from "../../../support/json.ts";
import { say } from "../../../support/problems.ts";
import type { Client } from "../client.ts";
import { refusePlugins } from "./stand-in.ts";

/** Without a title, OpenCode makes a model request for one and does not report its cost. */
export const TITLE = "Session run by reins";

/** Opens a new, resumed or forked session, and leaves the client in its directory. */
export async function openSession(
  client: Client,
  options: DriverOptions,
  standIn: string,
  host: Host,
): Promise<JsonObject> {
  const { history, cwd, trustProject } = options;
  if (history === undefined) return obj(await client.post("/session", { title: TITLE }));

  // Any request that names a session or a directory opens that directory, so the whole list is searched here.
  const query = `roots=true&archived=${history.id !== undefined}&limit=${2 ** 31 - 1}`;
  const found = objects(await client.get(`/experimental/session?${query}`)).find(
    ({ id, directory }) => (directory === cwd || directory === standIn) && id === (history.id ?? id),
  );
  if (found === undefined) throw sessionNotFound(history.id, cwd);

  client.directory = found.directory === cwd ? cwd : standIn;
  if (found.directory === cwd && !trustProject) {
    const cure = say`This session began with the checkout trusted. Set {trustProject} to true, or start a new session.`;
    refusePlugins(cwd, options, cure);
  } else if (found.directory === standIn && trustProject) {
    const message =
      "This session began with the checkout untrusted, so OpenCode goes on without the project's own settings and AGENTS.md. Start a new session to use them.";
    host.events.warn(message);
  }
  if (!history.fork) return found;
  // A fork would bring back the turns that were undone (seen in 1.19.5).
  const messageID = history.cut ?? obj(found.revert).messageID;
  return { model: found.model, ...obj(await client.post(`/session/${found.id}/fork`, { messageID })) };
}
