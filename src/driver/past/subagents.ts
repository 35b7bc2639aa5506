import type { StoredItem } from "./store.ts";

/** Puts each subagent's work after the call that started it. `workOf` gives none for any other call. */
export async function withSubagents(
  items: readonly StoredItem[],
  workOf: (callId: string) => Promise<StoredItem[]>,
): Promise<StoredItem[]> {
  const all: StoredItem[] = [];
  for (const item of items) {
    all.push(item);
    if (item.type !== "tool_call") continue;
    for (const own of await workOf(item.callId)) {
      if (own.type === "prompt" || own.type === "summary" || own.type === "user_message") continue;
      all.push({ ...own, parentCallId: ("parentCallId" in own && own.parentCallId) || item.callId } as StoredItem);
    }
  }
  return all;
}
