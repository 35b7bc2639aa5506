import { type JsonObject, num, obj } from "../../support/json.ts";
import type { ModelUsage } from "../../core/result.ts";
import type { Price } from "./models.ts";

/** OpenCode's figures do not overlap, and its cost is 0 for a model whose price it does not know. */
export function stepUsage(part: JsonObject): ModelUsage {
  const { input, output, reasoning, cache } = obj(part.tokens);
  const [read = 0, written = 0, reasoned = 0] = [num(obj(cache).read), num(obj(cache).write), num(reasoning)];
  return {
    inputTokens: (num(input) ?? 0) + read + written,
    cachedInputTokens: read,
    cacheWriteTokens: written,
    outputTokens: (num(output) ?? 0) + reasoned,
    reasoningTokens: reasoned,
    ...reported(num(part.cost)),
  };
}

/** Usage as a provider of the AI SDK gives it, at OpenCode's basic price for the model. */
export function providerUsage(usage: JsonObject, price: Price | undefined): ModelUsage {
  const [sent, received] = [obj(usage.inputTokens), obj(usage.outputTokens)];
  const [input = 0, read = 0, written = 0, output = 0, reasoned = 0] = [
    sent.total,
    sent.cacheRead,
    sent.cacheWrite,
    received.total,
    received.reasoning,
  ].map(num);
  const fresh = Math.max(0, input - read - written);
  const cost =
    price && fresh * price.input + read * price.cacheRead + written * price.cacheWrite + output * price.output;
  return {
    inputTokens: input,
    cachedInputTokens: read,
    cacheWriteTokens: written,
    outputTokens: output,
    reasoningTokens: reasoned,
    ...reported(cost && cost / 1e6),
  };
}

/** What OpenCode's own report adds to an early one: a dearer price, as for a long context. */
export function surcharge(early: ModelUsage, final: ModelUsage): ModelUsage | undefined {
  const more = (final.costUsd ?? 0) - (early.costUsd ?? Number.POSITIVE_INFINITY);
  return more > 1e-9 ? reported(more) : undefined;
}

function reported(costUsd: number | undefined): ModelUsage {
  return costUsd ? { costUsd, costSource: "reported" } : {};
}
