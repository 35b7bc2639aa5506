import type { FileChange, StoredItem } from "../../../driver/contract.ts";
import { withHeader } from "../../../driver/kit/diff.ts";
import { planItems } from "../../../driver/kit/plans.ts";
import { type JsonObject, label, obj, objects, str } from "../../../support/json.ts";
import { exitCodeIn, FAILED_COMMAND, mcpName } from "../calls.ts";
import { textIn, typedIn } from "./chat.ts";

/** Gemini CLI puts this in the model's name after a turn that failed (seen in 0.72.0). */
const FILLER = "[The previous response was interrupted before it completed.]";

/** A command that was interrupted is stored as a success. */
const STOPPED = /^(<untrusted_context>\n)?Command was (automatically )?cancelled/;

function changesIn({ filePath, fileDiff, isNewFile }: JsonObject): FileChange[] {
  if (typeof filePath !== "string") return [];
  return [
    { path: filePath, change: isNewFile ? "created" : "edited", diff: withHeader(filePath, str(fileDiff) ?? "") },
  ];
}

/** What the model is told of a command has the output between labels. */
function printedIn(told: string): string {
  const [start] = /^(<untrusted_context>\n)?Output: /.exec(told) ?? [];
  const end = told.search(/(\n(Exit Code|Signal|Background PIDs): .*){0,3}\nProcess Group PGID: \d+\s*(<\/\w+>\s*)?$/);
  return start === undefined || end < 0 ? told : told.slice(start.length, end).replace(/^\(empty\)$/, "");
}

/** The result in a part that answers a call. */
function resultIn(part: JsonObject, call: JsonObject = {}): StoredItem[] {
  const { id = call.id, name, response } = obj(part.functionResponse);
  if (response === undefined) return [];
  const { output, error } = obj(response);
  const told = str(error) ?? str(output) ?? "";
  const isShell = name === "run_shell_command";
  const isError = error !== undefined || (isShell && (FAILED_COMMAND.test(told) || STOPPED.test(told)));
  const shown = isShell && error === undefined ? printedIn(told) : told;
  const result = { callId: label(id), output: shown, isError, exitCode: exitCodeIn(told) };
  return [{ type: "tool_result", ...result, changes: changesIn(obj(call.resultDisplay)) }];
}

function callItems(call: JsonObject): StoredItem[] {
  const [nativeTool, nativeInput] = [label(call.name), obj(call.args)];
  const isPlan = nativeTool === "write_todos" && call.status === "success";
  const own = objects(call.result).filter((part) => (obj(part.functionResponse).id ?? call.id) === call.id);
  return [
    { type: "tool_call", callId: label(call.id), nativeTool, nativeInput, tool: mcpName(nativeTool, []) },
    ...own.flatMap((part) => resultIn(part, call)),
    ...(isPlan ? [{ type: "plan", items: planItems(nativeInput.todos, "description") } as const] : []),
  ];
}

/** The items in one message of a chat. */
export function itemsIn(message: JsonObject): StoredItem[] {
  const { type, content } = message;
  const [prompt, text, messageId] = [typedIn(message), textIn(content), label(message.id)];
  if (prompt !== undefined) return [{ type: "prompt", text: prompt, cut: messageId }];
  // A call that was denied has its result only here.
  if (type === "user") return objects(content).flatMap((part) => resultIn(part));
  if (type === "compaction") return [{ type }];
  if (type === "error") return [{ type: "warning", message: text }];
  if (type !== "gemini" || text === FILLER) return [];
  const thoughts = objects(message.thoughts).flatMap(({ subject, description }) => [subject, description].map(str));
  const thinking = thoughts.filter(Boolean).join("\n");
  return [
    ...(thinking ? [{ type: "thinking", text: thinking, messageId } as const] : []),
    ...(text ? [{ type: "text", text, messageId } as const] : []),
    ...objects(message.toolCalls).flatMap(callItems),
  ];
}
