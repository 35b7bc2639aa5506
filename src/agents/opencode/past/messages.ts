import type { StoredItem } from "../../../driver/contract.ts";
import { planItems } from "../../../driver/kit/plans.ts";
import { type JsonObject, label, num, obj, str } from "../../../support/json.ts";
import { changesOf } from "../file-changes.ts";

function toolItems({ callID, tool, state: stored }: JsonObject): StoredItem[] {
  const [callId, nativeTool, state] = [label(callID), label(tool), obj(stored)];
  const [call, metadata] = [{ callId, nativeTool, nativeInput: obj(state.input) }, obj(state.metadata)];
  const items: StoredItem[] = [{ type: "tool_call", ...call }];
  if (state.status !== "completed" && state.status !== "error") return items;
  const isError = state.status === "error" || tool === "invalid" || (tool === "bash" && metadata.exit !== 0);
  const output = str(state.error) ?? str(state.output) ?? "";
  const changes = isError ? [] : changesOf(call, metadata, undefined);
  items.push({ type: "tool_result", callId, output, isError, exitCode: num(metadata.exit), changes });
  if (tool === "todowrite" && !isError)
    items.push({ type: "plan", items: planItems(call.nativeInput.todos, "content") });
  return items;
}

/** Translates the parts of one session's messages, which it takes in order. */
export class Messages {
  readonly items: StoredItem[] = [];
  /** The subagents' sessions, by the call that started each. */
  readonly children = new Map<string, unknown>();
  #messageId: string | undefined;
  #hasText = false;
  /** When the model's latest reply, with its tools, was over. */
  #completed = 0;

  /** A message that has no parts comes once, with an empty one. */
  take(messageId: string, message: JsonObject, part: JsonObject): void {
    const { created, completed } = obj(message.time);
    const add = (item: StoredItem): unknown => this.items.push({ ...item, time: obj(part.time).start ?? created });
    if (messageId !== this.#messageId) {
      [this.#messageId, this.#hasText] = [messageId, false];
      const failure = str(obj(obj(message.error).data).message);
      if (failure && obj(message.error).name !== "MessageAbortedError") add({ type: "warning", message: failure });
    }
    const text = part.synthetic === true || part.ignored === true ? undefined : str(part.text);
    if (message.role === "user") {
      if (part.type === "compaction") add({ type: "compaction" });
      const typed = part.type === "subtask" ? str(part.prompt) : part.type === "text" ? text : undefined;
      if (typed === undefined) return;
      const isSteering = this.#hasText || (num(created) ?? Number.NaN) < this.#completed;
      this.#hasText = true;
      return void add(
        isSteering ? { type: "user_message", text: typed } : { type: "prompt", text: typed, cut: messageId },
      );
    }
    this.#completed = num(completed) ?? 0;
    if (message.summary === true) return;
    if (text && (part.type === "text" || part.type === "reasoning"))
      add({ type: part.type === "text" ? "text" : "thinking", text, messageId });
    if (part.type !== "tool") return;
    if (part.tool === "task") this.children.set(label(part.callID), obj(obj(part.state).metadata).sessionId);
    toolItems(part).forEach(add);
  }
}
