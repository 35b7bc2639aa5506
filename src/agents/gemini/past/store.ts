import type { SessionStore, StorePlace } from "../../../driver/contract.ts";
import { firstRecordIn, lastRecordsIn, listFiles, newestFirst, recordsIn } from "../../../driver/past/files.ts";
import { obj, objects, str } from "../../../support/json.ts";
import { chatFiles, geminiFolder } from "../chats.ts";
import { Chat, typedIn } from "./chat.ts";
import { itemsIn } from "./messages.ts";

async function firstPromptIn(path: string, place: Reader): Promise<string | undefined> {
  for await (const record of recordsIn(path, place)) {
    const [prompt] = [record, ...objects(obj(record.$set).messages)].flatMap((message) => typedIn(message) ?? []);
    if (prompt !== undefined) return prompt;
  }
  return undefined;
}

type Reader = Omit<StorePlace, "launch">;

/** The file that holds a session's conversation. A start may leave an empty one with the same id. */
export async function chatOf(place: Reader, id: string): Promise<string | undefined> {
  let empty: string | undefined;
  for (const { path } of newestFirst(chatFiles(geminiFolder(place), place.cwd, id), place)) {
    if ((await firstRecordIn(path, place))?.sessionId !== id) continue;
    if ((await firstPromptIn(path, place)) !== undefined) return path;
    empty ??= path;
  }
  return empty;
}

export const sessions: SessionStore = {
  list: (place) =>
    listFiles(chatFiles(geminiFolder(place), place.cwd), place, async (file) => {
      const { sessionId: id, kind } = obj(await firstRecordIn(file.path, place));
      if (typeof id !== "string" || kind === "subagent") return undefined;
      const firstPrompt = await firstPromptIn(file.path, place);
      let name: string | undefined;
      for await (const { $set } of lastRecordsIn(file, place)) name = str(obj($set).summary) ?? name;
      return firstPrompt === undefined ? undefined : { id, name, firstPrompt };
    }),

  async read(place, id) {
    const path = await chatOf(place, id);
    if (path === undefined) return undefined;
    const chat = new Chat();
    for await (const record of recordsIn(path, place)) chat.take(record);
    const items = chat.messages.flatMap((one) => itemsIn(one).map((item) => ({ ...item, time: one.timestamp })));
    return { cwd: place.cwd, items };
  },
};
