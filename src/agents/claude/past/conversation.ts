import { join } from "node:path";
import type { StoredConversation, StoredItem, StorePlace } from "../../../driver/contract.ts";
import { namesIn, newestFirst, recordsIn } from "../../../driver/past/files.ts";
import { withSubagents } from "../../../driver/past/subagents.ts";
import { RecordTree } from "../../../driver/past/tree.ts";
import { type JsonObject, obj, str } from "../../../support/json.ts";
import { TaskList } from "../progress/task-list.ts";
import { itemsIn } from "./records.ts";

interface Entry {
  /** The model's message that it is a block of. */
  messageId: unknown;
  items: StoredItem[];
}

/** A structured result can hold a whole file, and only the id of a task is needed later. */
function lean(item: StoredItem, time: unknown): StoredItem {
  if (item.type !== "tool_result") return { ...item, time };
  const { task, success } = obj(item.detail);
  return { ...item, time, detail: { task, success } };
}

/** The items on the current branch of one file, and the directory in which it began. */
async function branchIn(path: string, place: StorePlace): Promise<StoredConversation> {
  const tree = new RecordTree<Entry>();
  let cwd: string | undefined;
  let isSidechain: boolean | undefined;
  for await (const record of recordsIn(path, place)) {
    if (record.type === "last-prompt" && record.explicit === true) tree.rewindTo(record.leafUuid);
    const id = str(record.uuid);
    const isLinked = "parentUuid" in record || "message" in record;
    if (id === undefined || !isLinked || record.parent_tool_use_id) continue;
    // Older versions wrote a subagent's records among the session's own.
    isSidechain ??= record.isSidechain === true;
    if (isSidechain !== (record.isSidechain === true)) continue;
    cwd ??= str(record.cwd);
    // A compaction begins a new chain, and the turns before it are still part of the conversation.
    const parent = record.subtype === "compact_boundary" ? undefined : record.parentUuid;
    const items = itemsIn(record).map((item) => lean(item, record.timestamp));
    tree.add(id, parent, { messageId: record.type === "assistant" ? obj(record.message).id : undefined, items });
  }

  // Of calls that ran side by side, each result hangs from its own call, so the branch holds only the last.
  const messages = new Set<unknown>();
  const calls = new Set<string>();
  const items: StoredItem[] = [];
  for (const [entry, isOnBranch] of tree.all()) {
    if (isOnBranch && entry.items.some(({ type }) => type === "prompt")) messages.clear();
    const isKept = isOnBranch || messages.has(entry.messageId);
    if (isKept && entry.messageId !== undefined) messages.add(entry.messageId);
    for (const item of entry.items) {
      if (isKept && item.type === "tool_call") calls.add(item.callId);
      const isAnswer = (item.type === "tool_result" || item.type === "tool_refused") && calls.delete(item.callId);
      if (isKept || isAnswer) items.push(item);
    }
  }
  return { items, cwd };
}

/** The files of a session's subagents, by the call that started each. */
async function subagentFiles(path: string, place: StorePlace): Promise<Map<unknown, string>> {
  const folder = join(path.replace(/\.jsonl$/, ""), "subagents");
  const files = new Map<unknown, string>();
  const notes = namesIn(folder).flatMap((name) => (name.endsWith(".meta.json") ? join(folder, name) : []));
  for (const note of newestFirst(notes, place)) {
    const [file] = newestFirst([note.path.replace(/meta\.json$/, "jsonl")], place);
    for await (const { toolUseId } of recordsIn(note.path, place)) if (file) files.set(toolUseId, file.path);
  }
  return files;
}

/** Reads a transcript file, with each subagent's work after the call that started it. */
export async function readConversation(path: string, place: StorePlace): Promise<StoredConversation> {
  const subagents = await subagentFiles(path, place);
  async function workOf(callId: string): Promise<StoredItem[]> {
    const file = subagents.get(callId);
    subagents.delete(callId);
    return file === undefined ? [] : withSubagents((await branchIn(file, place)).items, workOf);
  }
  const { items, cwd } = await branchIn(path, place);
  const tasks = new Map<string, JsonObject>();
  const list = new TaskList(() => tasks);
  const withPlan = (item: StoredItem): StoredItem[] => {
    const plan =
      item.type === "prompt" || item.type === "summary" || item.type === "user_message" ? undefined : list.see(item);
    return plan === undefined ? [item] : [item, plan];
  };
  return { cwd, items: (await withSubagents(items, workOf)).flatMap(withPlan) };
}
