import type { ModelUsage } from "../../core/types.ts";
import type { DriverEvent, Ending } from "../../driver/contract.ts";
import { addUsage, isSpent, usageSince } from "../../driver/kit/usage.ts";
import { type JsonObject, num, obj, str, textOf } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import { stoppedEarly, verdictOf } from "../claude/failures.ts";
import { assistantEvents, toolResultEvents } from "../claude/messages.ts";
import { asFrame, isReply } from "../claude/past/records.ts";
import { messageUsage } from "../claude/usage.ts";

/** Turns the records of one transcript file into events. Their kinds are an open set, so the others pass as `native`. */
export class RecordDecoder {
  /** Each record of a message repeats its usage. */
  #counted: { id: unknown; usage: ModelUsage } | undefined;

  decode(record: JsonObject, parentCallId: string | undefined): DriverEvent[] {
    const message = obj(record.message);
    if (record.type === "user") return toolResultEvents(asFrame(record));
    if (record.subtype === "compact_boundary") {
      const { preTokens, postTokens } = obj(record.compactMetadata);
      return [{ type: "compaction", tokensBefore: num(preTokens), tokensAfter: num(postTokens), parentCallId }];
    }
    if (!isReply(record)) return [];
    const total = messageUsage(obj(message.usage));
    const usage = addUsage(usageSince(total, this.#counted?.id === message.id ? (this.#counted?.usage ?? {}) : {}), {});
    this.#counted = { id: message.id, usage: total };
    const spent: DriverEvent = { type: "usage", model: str(message.model) ?? "unknown", usage, parentCallId };
    return [...assistantEvents(message, parentCallId), ...(isSpent(usage) ? [spent] : [])];
  }
}

/** Whether a prompt was blocked because the hook at `url` could not be asked. */
export function isUnreached(record: JsonObject, url: string): boolean {
  return record.preventContinuation === true && (str(record.content)?.includes(`[${url}]: failed`) ?? false);
}

/** How a record of the main agent ends its turn, if it does. Only a normal ending has a `turn_duration` (seen in 2.1.358). */
export function endingIn(record: JsonObject): Ending | undefined {
  const text = textOf(obj(record.message).content ?? record.content);
  if (record.isApiErrorMessage === true) {
    const result = { result: text, terminal_reason: "api_error", api_error_status: record.apiErrorStatus };
    return verdictOf(result, { kind: str(record.error), limit: obj(record.quotaLimits) });
  }
  if (record.type === "user" && Array.isArray(obj(record.message).content))
    return text.startsWith("[Request interrupted by user") ? "interrupted" : undefined;
  const { type, hookEvent, message } = obj(record.attachment);
  if (type === "hook_stopped_continuation" && hookEvent !== "Stop") return stoppedEarly(str(message) ?? type);
  if (record.subtype === "informational" && record.preventContinuation === true) return turnFailed(text);
  return record.subtype === "turn_duration" && !record.pendingBackgroundAgentCount ? "completed" : undefined;
}
