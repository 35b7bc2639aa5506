import { join } from "node:path";
import type { SessionStore, StoredItem, StorePlace } from "../../../driver/contract.ts";
import {
  firstRecordIn,
  lastRecordsIn,
  listFiles,
  namesIn,
  newestFirst,
  recordsIn,
} from "../../../driver/past/files.ts";
import { RecordTree } from "../../../driver/past/tree.ts";
import { obj, str } from "../../../support/json.ts";
import { agentFolder, sessionFolders } from "../user-files.ts";
import { itemsIn, typedIn } from "./entries.ts";

function filesIn(folders: string[], ending = ".jsonl"): string[] {
  return folders.flatMap((folder) =>
    namesIn(folder).flatMap((name) => (name.endsWith(ending) ? join(folder, name) : [])),
  );
}

async function find(folders: string[], id: string, place: StorePlace): Promise<string | undefined> {
  // A file that the user has named does not end in its id.
  for (const paths of [filesIn(folders, `_${id}.jsonl`), filesIn(sessionFolders(place))])
    for (const { path } of newestFirst(paths, place)) if ((await firstRecordIn(path, place))?.id === id) return path;
  return undefined;
}

export const sessions: SessionStore = {
  list: (place) =>
    listFiles(filesIn(sessionFolders(place)), place, async (file) => {
      // A folder that the settings choose holds the sessions of every directory.
      const { type, id, cwd } = obj(await firstRecordIn(file.path, place));
      if (type !== "session" || typeof id !== "string" || cwd !== place.cwd) return undefined;
      let [name, firstPrompt]: (string | undefined)[] = [];
      for await (const entry of recordsIn(file.path, place)) {
        if (entry.type === "session_info") name = str(entry.name);
        firstPrompt = typedIn(entry);
        if (firstPrompt !== undefined) break;
      }
      for await (const entry of lastRecordsIn(file, place)) if (entry.type === "session_info") name = str(entry.name);
      return firstPrompt === undefined ? undefined : { id, name, firstPrompt };
    }),

  async read(place, id) {
    const all = join(agentFolder(place, place), "sessions");
    const others = namesIn(all).flatMap((name) => (name.startsWith("--") ? join(all, name) : []));
    const path = await find([...sessionFolders(place), ...others], id, place);
    if (path === undefined) return undefined;
    const tree = new RecordTree<StoredItem[]>();
    let [cwd, before, line]: [string?, unknown?, number?] = [];
    for await (const entry of recordsIn(path, place)) {
      line = (line ?? 0) + 1;
      if (entry.type === "session") {
        cwd ??= str(entry.cwd);
        continue;
      }
      const items = itemsIn(entry, before).map((item) => ({ ...item, time: entry.timestamp }));
      // The entries of the format's first version have no ids.
      tree.add(str(entry.id) ?? `line-${line}`, entry.parentId, items);
      if (/^(assistant|toolResult)$/.test(str(obj(entry.message).role) ?? "")) before = entry.timestamp;
    }
    return { cwd, items: [...tree.all()].flatMap(([items, isOnBranch]) => (isOnBranch ? items : [])) };
  },
};
