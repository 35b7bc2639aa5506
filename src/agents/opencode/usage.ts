import type { ModelUsage } from "../../core/types.ts";
import { type JsonObject, num, obj } from "../../support/json.ts";
import type { Price } from "./models.ts";

/** OpenCode's figures do not overlap, and its cost is 0 for a model whose price it does not know. */
export function stepUsage(part: JsonObject): ModelUsage {
  const { input, output, reasoning, cache } = obj(part.tokens);
  const usage = tokensOf(input, obj(cache).read, obj(cache).write, output, reasoning);
  usage.inputTokens += usage.cachedInputTokens + usage.cacheWriteTokens;
  usage.outputTokens += usage.reasoningTokens;
  return { ...usage, ...reported(num(part.cost)) };
}

/** Usage as a provider of the AI SDK gives it, at OpenCode's basic price for the model. */
export function providerUsage(given: JsonObject, price: Price | undefined): ModelUsage {
  const [sent, received] = [obj(given.inputTokens), obj(given.outputTokens)];
  const usage = tokensOf(sent.total, sent.cacheRead, sent.cacheWrite, received.total, received.reasoning);
  const { cachedInputTokens: read, cacheWriteTokens: written, outputTokens: output } = usage;
  const fresh = Math.max(0, usage.inputTokens - read - written);
  const cost =
    price && fresh * price.input + read * price.cacheRead + written * price.cacheWrite + output * price.output;
  return { ...usage, ...reported(cost && cost / 1e6) };
}

function tokensOf(...figures: unknown[]): Record<Exclude<keyof ModelUsage, `cost${string}`>, number> {
  const [inputTokens = 0, cachedInputTokens = 0, cacheWriteTokens = 0, outputTokens = 0, reasoningTokens = 0] =
    figures.map(num);
  return { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens, reasoningTokens };
}

/** What OpenCode's own report adds to an early one: a dearer price, as for a long context. */
export function surcharge(early: ModelUsage, final: ModelUsage): ModelUsage | undefined {
  const more = (final.costUsd ?? 0) - (early.costUsd ?? Number.POSITIVE_INFINITY);
  return more > 1e-9 ? reported(more) : undefined;
}

function reported(costUsd: number | undefined): ModelUsage {
  return costUsd ? { costUsd, costSource: "reported" } : {};
}
