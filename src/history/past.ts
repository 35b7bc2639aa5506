import { ReinsError } from "../core/errors.ts";
import type { AgentEvent, TranscriptTurn } from "../core/types.ts";
import type { Driver, StoredItem, StoredSession } from "../driver/contract.ts";
import { type StoreOptions, withStore } from "../driver/past/open.ts";
import { TurnEvents } from "../driver/past/turn-events.ts";
import type { Places, ToolTable } from "../driver/tool-table.ts";
import { unfold } from "./fence.ts";

/** A session as its agent has stored it. No secret in it is masked. */
export interface Past {
  cwd: string;
  turns: TranscriptTurn[];
  /** The turns that were handed over to it. */
  earlier: TranscriptTurn[];
  /** For each turn, what the driver needs to make a copy that ends just before it. */
  cuts: (string | undefined)[];
}

/**
 * Reads one session from its agent's own store, with no model call. For a session's plan, `options` is
 * `{ ...plan.driverOptions, command: () => plan.command }`. Rejects with `session_not_found` if there is none.
 */
export function readPast(driver: Driver, options: StoreOptions, id: string): Promise<Past> {
  return withStore(driver, options, async (store, place) => {
    const found = await store.read(place, id);
    if (found === undefined) {
      const message = `${driver.displayName} has no session "${id}". Check the id, the directory and the account.`;
      throw new ReinsError("session_not_found", message);
    }
    return pastOf(found.items, driver.tools, { cwd: found.cwd ?? place.cwd, home: place.home });
  });
}

/** The newest sessions in `options.cwd`, each with its name or else its first prompt, whole and unmasked. */
export function listPast(
  driver: Driver,
  options: StoreOptions,
  limit: number,
): Promise<(Pick<StoredSession, "id" | "updatedAt"> & { title: string })[]> {
  return withStore(driver, options, async (store, place) => {
    const sessions = new Map<string, { id: string; updatedAt: number; title: string }>();
    for await (const { id, updatedAt, name = "", firstPrompt = "" } of store.list(place, limit)) {
      // An agent may make a name from the start of a prompt, which cuts a block of reins in two.
      const { prompt, earlier } = unfold(name.trim() === "" || name.includes("<reins-") ? firstPrompt : name);
      if (!sessions.has(id)) sessions.set(id, { id, updatedAt, title: prompt || (earlier[0]?.prompt ?? "") });
      if (sessions.size >= limit) break;
    }
    return [...sessions.values()];
  });
}

/** Groups a store's items into turns. A prompt that only reins wrote goes on with the turn before it. */
export function pastOf(items: Iterable<StoredItem>, tools: ToolTable, places: Places): Past {
  const turns: { prompt: string; cut: string | undefined; events: TurnEvents }[] = [];
  const earlier: TranscriptTurn[] = [];
  const begin = (prompt: string, cut?: string): unknown =>
    turns.push({ prompt, cut, events: new TurnEvents(tools, places) });
  for (const item of items) {
    if (item.type === "prompt" || item.type === "user_message") {
      const unfolded = unfold(item.text);
      const { prompt } = unfolded;
      for (const turn of unfolded.earlier) earlier.push(turn);
      const isNotice = prompt === "" && item.text !== "";
      if (turns.length === 0 || (item.type === "prompt" && !isNotice))
        begin(prompt, item.type === "prompt" ? item.cut : undefined);
      if (!isNotice) turns.at(-1)?.events.add({ type: "user_message", text: prompt, time: item.time });
      continue;
    }
    // The store may have lost the start of the session.
    if (turns.length === 0 && item.type === "summary") begin(item.text);
    if (turns.length === 0 && (item.type === "text" || item.type === "tool_call")) begin("");
    turns.at(-1)?.events.add(item);
  }
  const whole = turns.map(({ prompt, events }) => ({ prompt, events: events.end() }));
  stamp(whole);
  return { cwd: places.cwd, turns: whole, earlier, cuts: turns.map(({ cut }) => cut) };
}

/** Numbers the events. One whose time is not stored gets that of the one before it. */
function stamp(turns: readonly { events: AgentEvent[] }[]): void {
  let seq = 0;
  let at: string | undefined;
  for (const [index, { events }] of turns.entries()) {
    for (const event of events) {
      at = event.at ?? at;
      Object.assign(event, { seq: ++seq, turnId: `turn-${index + 1}` }, at !== undefined && { at });
    }
  }
}
