import type { StoredItem } from "../../../driver/contract.ts";
import { type JsonObject, num, obj, objects, str, textOf } from "../../../support/json.ts";
import { assistantEvents, toolResultEvents } from "../messages.ts";

/** What Claude Code itself writes in the user's name (seen in 2.1.358). */
const NO_PROMPT =
  /^(\[Request interrupted by user|<(local-command-(stdout|stderr|caveat)|bash-(input|stdout|stderr)|task-notification)>)/;
/** What its editor extensions and its reminders put before a prompt, each as a block of its own. */
const ADDED_BLOCK = /^<(system-reminder|ide_\w+)>[\s\S]*<\/\1>\s*$/;

/** Whether the model wrote this record. Claude Code writes its own notices and errors in the same shape. */
export function isReply(record: JsonObject): boolean {
  return record.type === "assistant" && !record.isApiErrorMessage && obj(record.message).model !== "<synthetic>";
}

/** A user record with the field names of the headless stream. */
export function asFrame({ message, toolUseResult, permissionDecision }: JsonObject): JsonObject {
  const meta = objects(obj(message).content).map(({ tool_use_id: id }) => ({
    id,
    permission_decision: permissionDecision,
  }));
  return { message, tool_use_result: toolUseResult, tool_result_meta: meta };
}

function typedIn(content: unknown): string {
  const blocks = objects(content);
  const typed = blocks.filter(({ text }) => !ADDED_BLOCK.test(str(text) ?? ""));
  return textOf(typed.length > 0 ? typed : content);
}

/** Whether a prompt is the markup in which Claude Code stores a /command. */
export function isCommand(record: JsonObject): boolean {
  return /^<command-(name|message)>/.test(typedIn(obj(record.message).content));
}

/** What the user typed, if the record is a prompt. */
export function promptIn(record: JsonObject): string | undefined {
  const { content } = obj(record.message);
  const { kind = "human" } = obj(record.origin);
  if (record.type !== "user" || record.isMeta === true || record.isCompactSummary === true) return undefined;
  if (kind === "task-notification" || objects(content).some(({ type }) => type === "tool_result")) return undefined;
  if (typeof content !== "string" && !Array.isArray(content)) return undefined;
  const text = typedIn(content);
  if (NO_PROMPT.test(text)) return undefined;
  if (!isCommand(record)) return text;
  // One that Claude Code runs itself, such as /model, begins with its name, and calls no model.
  if (text.startsWith("<command-name>")) return undefined;
  const part = (tag: string): string =>
    new RegExp(`<command-${tag}>([\\s\\S]*?)</command-${tag}>`).exec(text)?.[1] ?? "";
  return `${part("name")} ${part("args")}`.trim();
}

/** The items in one record of a transcript file. Their kinds are an open set, so the others give none. */
export function itemsIn(record: JsonObject): StoredItem[] {
  const message = obj(record.message);
  const text = promptIn(record);
  if (text !== undefined) return [{ type: "prompt", text, cut: str(record.parentUuid) }];
  if (record.isCompactSummary === true) return [{ type: "summary", text: textOf(message.content) }];
  if (record.type === "user") return toolResultEvents(asFrame(record));
  if (isReply(record)) return assistantEvents(message, undefined);
  if (record.isApiErrorMessage === true) return [{ type: "warning", message: textOf(message.content) }];
  if (record.subtype === "compact_boundary") {
    const { preTokens, postTokens } = obj(record.compactMetadata);
    return [{ type: "compaction", tokensBefore: num(preTokens), tokensAfter: num(postTokens) }];
  }
  const { type, prompt, commandMode = "prompt", isMeta } = obj(record.attachment);
  const isSteering = type === "queued_command" && commandMode === "prompt" && isMeta !== true;
  return isSteering ? [{ type: "user_message", text: typedIn(prompt) }] : [];
}
