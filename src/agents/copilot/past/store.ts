import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import type { SessionStore, StoredItem, StorePlace } from "../../../driver/contract.ts";
import { isFile, isPlainId, listFiles, namesIn, recordsIn } from "../../../driver/past/files.ts";
import { type JsonObject, obj, parseObject, str } from "../../../support/json.ts";
import { copilotFolder } from "../stored.ts";
import { itemsIn, typedIn } from "./events.ts";

const sessionsFolder = (place: StorePlace): string => resolve(place.cwd, copilotFolder(place), "session-state");
const eventsFile = (place: StorePlace, id: string): string => join(sessionsFolder(place), id, "events.jsonl");
const cwdIn = ({ type, data }: JsonObject): string | undefined =>
  type === "session.start" ? str(obj(obj(data).context).cwd) : undefined;

/** The name that the user gave. Any other is the start of the first prompt, which may end inside a secret. */
function givenName(folder: string): string | undefined {
  const path = join(folder, "workspace.yaml");
  const text = isFile(path) ? readFileSync(path, "utf8") : "";
  const name = /^user_named: true$/m.test(text) ? /^name: ([^|>].*)$/m.exec(text)?.[1] : undefined;
  if (name?.startsWith('"')) return str(parseObject(`{"name":${name}}`)?.name);
  return name?.startsWith("'") ? name.slice(1, -1).replaceAll("''", "'") : name;
}

export const sessions: SessionStore = {
  list(place) {
    const paths = namesIn(sessionsFolder(place)).flatMap((id) => (isPlainId(id) ? eventsFile(place, id) : []));
    return listFiles(paths, place, async ({ path }) => {
      let cwd: string | undefined;
      for await (const event of recordsIn(path, place)) {
        cwd ??= cwdIn(event);
        if (cwd !== place.cwd) break;
        const firstPrompt = typedIn(event);
        if (firstPrompt !== undefined)
          return { id: basename(dirname(path)), name: givenName(dirname(path)), firstPrompt };
      }
      return undefined;
    });
  },
  async read(place, id) {
    if (!isPlainId(id) || !isFile(eventsFile(place, id))) return undefined;
    const items: StoredItem[] = [];
    const parents = new Map<unknown, string | undefined>();
    let cwd: string | undefined;
    for await (const event of recordsIn(eventsFile(place, id), place)) {
      cwd ??= cwdIn(event);
      for (const item of itemsIn(event, parents)) items.push({ ...item, time: event.timestamp });
    }
    return { cwd, items };
  },
};
