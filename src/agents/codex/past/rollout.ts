import type { NativeCall, StoredItem } from "../../../driver/contract.ts";
import { planItems } from "../../../driver/kit/plans.ts";
import { type JsonObject, label, num, obj, str, strings, textOf } from "../../../support/json.ts";
import { itemCall, modelCall, toldResult } from "./calls.ts";

/** What the user typed, if the record says so. Its other messages in the user's name are its own. */
export function typedIn({ type, payload }: JsonObject): string | undefined {
  const event = type === "event_msg" ? obj(payload) : {};
  if (event.type === "user_message") return str(event.message);
  return obj(event.item).type === "UserMessage" ? textOf(obj(event.item).content) : undefined;
}

/** Translates the records of a thread. Newer versions store completed items, and older ones events of their own. */
export class Rollout {
  readonly items: StoredItem[] = [];
  readonly turnIds = new Set<unknown>();
  /** The subagents' threads, by the call that started each. */
  readonly children = new Map<string, string>();
  readonly #calls = new Map<unknown, NativeCall>();
  /** Commands that outlasted their call, with what they had printed by then. */
  readonly #unfinished: StoredItem[] = [];
  readonly #inherited: ReadonlySet<unknown>;
  #turn: { id: string | undefined; before: string | undefined; isOpen: boolean; isAsked: boolean } | undefined;
  /** Whether the latest script of code mode has shown calls of its own, which then stand for it. */
  #scriptHasCalls = false;
  #time: unknown;

  /** A subagent's thread may begin with a copy of the turns with these ids. */
  constructor(inherited: ReadonlySet<unknown> = new Set()) {
    this.#inherited = inherited;
  }

  take(record: JsonObject): void {
    const payload = obj(record.payload);
    this.#time = record.timestamp;
    if (payload.type === "task_started") {
      this.end();
      this.#turn = { id: str(payload.turn_id), before: this.#turn?.id, isOpen: true, isAsked: false };
      this.turnIds.add(payload.turn_id);
    }
    if (this.#turn?.id !== undefined && this.#inherited.has(this.#turn.id)) return;
    const text = typedIn(record);
    if (text !== undefined) this.#prompt(text);
    else if (record.type === "event_msg") this.#event(payload);
    else if (record.type === "response_item") this.#response(payload);
    else if (record.type === "compacted") this.#add({ type: "compaction" });
  }

  /** Ends the turn. */
  end(): void {
    for (const result of this.#unfinished.splice(0)) this.#add(result);
    if (this.#turn) this.#turn.isOpen = false;
  }

  #add(item: StoredItem): void {
    this.items.push({ ...item, time: this.#time });
  }

  #say(type: "text" | "thinking", text: string | undefined, id: unknown): void {
    if (text) this.#add({ type, text, messageId: str(id) ?? `message-${this.items.length}` });
  }

  #prompt(text: string): void {
    const turn = this.#turn?.isOpen ? this.#turn : undefined;
    this.#add(turn?.isAsked ? { type: "user_message", text } : { type: "prompt", text, cut: turn?.before });
    if (turn) turn.isAsked = true;
  }

  #event(event: JsonObject): void {
    switch (event.type) {
      case "item_completed":
        return this.#item(obj(event.item));
      case "agent_message":
        return this.#say("text", str(event.message), undefined);
      case "agent_reasoning":
        return this.#say("thinking", str(event.text), undefined);
      case "thread_rolled_back":
        return this.#rollBack(num(event.num_turns) ?? 0);
      case "task_complete":
      case "turn_aborted": {
        const message = str(obj(event.error).message);
        this.end();
        return message === undefined ? undefined : this.#add({ type: "warning", message });
      }
    }
  }

  #rollBack(turns: number): void {
    for (let left = turns; left > 0 && this.items.length > 0; ) {
      const item = this.items.pop();
      if (item?.type !== "prompt") continue;
      left--;
      this.#turn = { id: item.cut, before: undefined, isOpen: false, isAsked: true };
    }
  }

  #item(item: JsonObject): void {
    const { id, type } = item;
    if (type === "AgentMessage" || type === "Plan")
      return this.#say("text", str(item.text) ?? textOf(item.content), id);
    if (type === "Reasoning")
      return this.#say("thinking", [...strings(item.summary_text), ...strings(item.raw_content)].join("\n\n"), id);
    const [child] = strings(
      item.tool === "spawn_agent" ? item.receiver_thread_ids : item.kind === "started" && [item.agent_thread_id],
    );
    if (child !== undefined) this.children.set(label(id), child);
    const found = itemCall(item);
    if (found === undefined) return;
    if (!this.#calls.has(id)) {
      this.#scriptHasCalls = true;
      this.#add({ type: "tool_call", ...found.call });
    }
    this.#add(found.result);
  }

  #response(item: JsonObject): void {
    const type = label(item.type);
    if (/^(function|custom_tool|local_shell)_call$/.test(type)) {
      const call = modelCall(item);
      this.#calls.set(call.callId, call);
      this.#scriptHasCalls = false;
      if (call.nativeTool !== "exec") this.#add({ type: "tool_call", ...call });
      return;
    }
    const call = /^(function|custom_tool)_call_output$/.test(type) ? this.#calls.get(item.call_id) : undefined;
    if (call === undefined || (call.nativeTool === "exec" && this.#scriptHasCalls)) return;
    if (call.nativeTool === "exec") this.#add({ type: "tool_call", ...call });
    const result = toldResult(call, item.output);
    if (/^Process running with session ID/m.test(textOf(item.output).slice(0, 100))) this.#unfinished.push(result);
    else this.#add(result);
    if (call.nativeTool === "update_plan" && textOf(item.output) === "Plan updated")
      this.#add({ type: "plan", items: planItems(call.nativeInput.plan, "step") });
  }
}
