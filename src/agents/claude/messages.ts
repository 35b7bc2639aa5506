import type { DriverEvent } from "../../driver/contract.ts";
import { type JsonObject, obj, objects, str, textOf } from "../../support/json.ts";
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

/** A failure names its code. One that Claude Code takes for no failure, such as grep's 1, is not told (seen in 2.1.358). */
function exitCodeOf(output: string, isError: boolean, detail: JsonObject): number | undefined {
  if (isError) return Number(/^Exit code (\d+)/.exec(output)?.[1]) || undefined;
  const hasEnded = detail.interrupted === false && detail.backgroundTaskId === undefined;
  return hasEnded && detail.returnCodeInterpretation === undefined ? 0 : undefined;
}

/** The tool results in a user frame. */
export function toolResultEvents(frame: JsonObject): DriverEvent[] {
  const results = objects(obj(frame.message).content).filter(({ type }) => type === "tool_result");
  // The structured result comes beside the message, and so can belong to only one.
  const detail = results.length === 1 ? frame.tool_use_result : undefined;
  const rejected = objects(frame.tool_result_meta).filter(
    (meta) => obj(meta.permission_decision).decision === "reject",
  );
  return results.map((block) => {
    const callId = str(block.tool_use_id) ?? "";
    const output = textOf(block.content).replace(/^<tool_use_error>(.*)<\/tool_use_error>$/s, "$1");
    if (rejected.some(({ id }) => id === callId)) return { type: "tool_refused", callId, reason: output };
    const changes = changesIn(obj(detail));
    const isError = block.is_error === true;
    return {
      type: "tool_result",
      callId,
      output,
      isError,
      exitCode: exitCodeOf(output, isError, obj(detail)),
      detail,
      changes,
    };
  });
}
