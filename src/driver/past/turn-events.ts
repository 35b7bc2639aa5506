import type { AgentEvent } from "../../core/types.ts";
import { compact } from "../../support/json.ts";
import type { EventOf } from "../events.ts";
import { absolutePath, describeCall, type Places, type ToolCall, type ToolTable } from "../tool-table.ts";
import type { StoredItem } from "./store.ts";

type Result = Extract<StoredItem, { type: "tool_result" }>;

/** The kinds of event that a transcript holds as a driver gives them. */
const PLAIN = new Set<string>(["user_message", "text", "thinking", "plan", "compaction", "warning"]);

/** Completes the items of one stored turn as a live session would: each call is told once, and gets one result. */
export class TurnEvents {
  readonly events: AgentEvent[] = [];
  readonly #tools: ToolTable;
  readonly #places: Places;
  /** By the agent's own ids, which some providers use again and again. */
  readonly #running = new Map<string, ToolCall>();
  readonly #callIds = new Set<string>();

  constructor(tools: ToolTable, places: Places) {
    this.#tools = tools;
    this.#places = places;
  }

  add(item: StoredItem): void {
    const { time, ...event } = item;
    const at = isoTime(time);
    if (item.type === "tool_call") this.#open(item, at);
    else if (item.type === "tool_result") this.#close(item, at);
    else if (item.type === "tool_refused") this.#close({ callId: item.callId, output: item.reason, isError: true }, at);
    else if (PLAIN.has(item.type)) this.#push(event as AgentEvent, at);
  }

  /** Gives each call that is still open its result. */
  end(): AgentEvent[] {
    for (const callId of [...this.#running.keys()])
      this.#close({ callId, output: "The turn ended before this call did.", isError: true }, undefined);
    return this.events;
  }

  #push(event: AgentEvent, at: string | undefined): void {
    this.events.push(compact({ ...event, at }));
  }

  #open(native: Extract<StoredItem, { type: "tool_call" }>, at: string | undefined): void {
    if (this.#running.has(native.callId)) return;
    let callId = native.callId;
    while (this.#callIds.has(callId)) callId = `${native.callId}-${this.#callIds.size + callId.length}`;
    this.#callIds.add(callId);
    const call = describeCall(this.#tools, { ...native, callId }, this.#places);
    this.#running.set(native.callId, call);
    const { tool, nativeTool, input, parentCallId } = call;
    this.#push({ type: "tool_call", callId, tool, nativeTool, input, parentCallId }, at);
  }

  #close({ callId: nativeId, output, isError, exitCode, changes }: Omit<Result, "type">, at: string | undefined): void {
    const call = this.#running.get(nativeId);
    if (call === undefined) return;
    this.#running.delete(nativeId);
    const { callId, tool, nativeTool, parentCallId } = call;
    const exit = tool === "bash" && { exitCode };
    this.#push({ type: "tool_result", callId, tool, nativeTool, output, isError, ...exit, parentCallId }, at);
    if (isError || tool !== "edit") return;
    // Where the store does not say what became of a file, the call at least names it.
    const named = (call.input.paths ?? []).map(
      (path): Pick<EventOf<"file_changed">, "path" | "change"> => ({ path, change: "edited" }),
    );
    for (const change of changes?.length ? changes : named)
      this.#push(
        { type: "file_changed", callId, ...change, path: absolutePath(change.path, this.#places), parentCallId },
        at,
      );
  }
}

export function isoTime(time: unknown): string | undefined {
  const date = new Date(typeof time === "string" || typeof time === "number" ? time : Number.NaN);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString();
}
