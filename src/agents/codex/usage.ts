import type { ModelUsage } from "../../core/types.ts";
import type { DriverEvent } from "../../driver/contract.ts";
import { addUsage, isSpent, usageSince } from "../../driver/kit/usage.ts";
import { type JsonObject, num, obj } from "../../support/json.ts";
import type { Thread } from "./threads.ts";

function toUsage(figures: JsonObject): ModelUsage {
  return {
    inputTokens: num(figures.inputTokens),
    cachedInputTokens: num(figures.cachedInputTokens),
    cacheWriteTokens: num(figures.cacheWriteInputTokens),
    outputTokens: num(figures.outputTokens),
    reasoningTokens: num(figures.reasoningOutputTokens),
  };
}

function report(thread: Thread, usage: ModelUsage, mainModel: string | undefined): DriverEvent[] {
  const model = thread.model ?? mainModel ?? "unknown";
  return isSpent(usage) ? [{ type: "usage", model, usage, parentCallId: thread.parentCallId }] : [];
}

/** Takes a thread's new total, which comes only after the tools of a model call have run. */
export function totalUsage(params: JsonObject, thread: Thread, mainModel: string | undefined): DriverEvent[] {
  const { total, last } = obj(params.tokenUsage);
  const { total: before, ahead } = thread;
  thread.total = toUsage(obj(total));
  // A resumed thread repeats the total of its earlier life.
  if (params.turnId !== thread.turnId) return [];
  const step = before === undefined ? toUsage(obj(last)) : usageSince(thread.total, before);
  thread.ahead = usageSince(ahead, step);
  return report(thread, usageSince(step, ahead), mainModel);
}

/** Takes one model call's usage as soon as it ends. Only a new thread can ask for that (seen in 0.177.3). */
export function earlyUsage(params: JsonObject, thread: Thread, mainModel: string | undefined): DriverEvent[] {
  const usage = toUsage(obj(params.usage));
  thread.ahead = addUsage(thread.ahead, usage);
  return report(thread, usage, mainModel);
}
