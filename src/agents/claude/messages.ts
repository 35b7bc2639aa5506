import type { DriverEvent } from "../../core/host.ts";
import { type JsonObject, obj, objects, str, textOf } from "../../core/json.ts";
import { changesIn, toCall } from "./tools.ts";

/** The events in the blocks of an assistant message. */
export function assistantEvents(message: JsonObject, parentCallId: string | undefined): DriverEvent[] {
  const messageId = str(message.id) ?? "";
  return objects(message.content).flatMap((block): DriverEvent[] => {
    switch (block.type) {
      case "text":
      case "thinking": {
        const text = str(block[block.type]);
        return text ? [{ type: block.type, text, messageId, parentCallId }] : [];
      }
      case "tool_use":
        return [{ type: "tool_call", ...toCall(block.id, block.name, block.input), parentCallId }];
      case "redacted_thinking":
        return [];
      default:
        return [{ type: "native", unrecognized: `block/${str(block.type)}`, parentCallId }];
    }
  });
}

/** The tool results in a user message. `detail` is the structured result that comes beside it. */
export function toolResultEvents(message: JsonObject, detail: unknown): DriverEvent[] {
  const results = objects(message.content).filter(({ type }) => type === "tool_result");
  return results.map((block) => ({
    type: "tool_result",
    callId: str(block.tool_use_id) ?? "",
    output: textOf(block.content).replace(/^<tool_use_error>(.*)<\/tool_use_error>$/s, "$1"),
    isError: block.is_error === true,
    detail: results.length === 1 ? detail : undefined,
    changes: results.length === 1 ? changesIn(obj(detail)) : [],
  }));
}
