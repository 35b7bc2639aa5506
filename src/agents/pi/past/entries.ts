import type { StoredItem } from "../../../driver/contract.ts";
import { type JsonObject, label, num, obj, objects, str, textOf } from "../../../support/json.ts";
import { exitCodeIn } from "../tools.ts";

export function typedIn({ type, message }: JsonObject): string | undefined {
  return type === "message" && obj(message).role === "user" ? textOf(obj(message).content) : undefined;
}

function replyItems({ content, stopReason, errorMessage }: JsonObject, messageId: string): StoredItem[] {
  if (stopReason === "error") return [{ type: "warning", message: str(errorMessage) ?? "The model request failed." }];
  return objects(content).flatMap(({ type, ...block }): StoredItem[] => {
    if (type === "toolCall")
      return [
        {
          type: "tool_call",
          callId: label(block.id),
          nativeTool: label(block.name),
          nativeInput: obj(block.arguments),
        },
      ];
    if (type !== "text" && type !== "thinking") return [];
    const text = str(block[type]);
    return text ? [{ type, text, messageId }] : [];
  });
}

/** The items in one entry of a session's file. `before` is the time of the message before it. */
export function itemsIn(entry: JsonObject, before: unknown): StoredItem[] {
  const message = obj(entry.message);
  const text = typedIn(entry);
  if (text !== undefined) {
    // Steering is stored when the model gets it, but has the time at which it was sent (seen in 1.10.0).
    const isSteering = (num(message.timestamp) ?? Number.NaN) < Date.parse(str(before) ?? "");
    return [isSteering ? { type: "user_message", text } : { type: "prompt", text, cut: str(entry.id) }];
  }
  if (entry.type === "compaction") return [{ type: "compaction", tokensBefore: num(entry.tokensBefore) }];
  if (message.role === "assistant") return replyItems(message, label(entry.id));
  if (message.role !== "toolResult") return [];
  const [output, isError] = [textOf(message.content), message.isError === true];
  return [
    { type: "tool_result", callId: label(message.toolCallId), output, isError, exitCode: exitCodeIn(output, isError) },
  ];
}
