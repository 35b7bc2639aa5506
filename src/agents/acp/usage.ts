import type { ContextUsage, ModelUsage } from "../../core/types.ts";
import { type JsonObject, num, obj } from "../../support/json.ts";

/** Agents differ on whether input includes the cache and output the reasoning. Their total tells which. */
function tokensOf(usage: JsonObject): ModelUsage {
  const [input, output] = [num(usage.inputTokens), num(usage.outputTokens)];
  if (input === undefined || output === undefined) return {};
  const [cachedInputTokens, cacheWriteTokens] = [num(usage.cachedReadTokens), num(usage.cachedWriteTokens)];
  const reasoningTokens = num(usage.thoughtTokens);
  const cache = (cachedInputTokens ?? 0) + (cacheWriteTokens ?? 0);
  const beyond = (num(usage.totalTokens) ?? 0) - input - output;
  const cacheApart = beyond === cache || beyond === cache + (reasoningTokens ?? 0) ? cache : 0;
  const reasoningApart = beyond - cacheApart === reasoningTokens ? reasoningTokens : 0;
  const [inputTokens, outputTokens] = [input + cacheApart, output + reasoningApart];
  return { inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens, reasoningTokens };
}

/** Keeps what `usage_update` says: how full the context is, and the whole session's cost. */
export class Meter {
  context: ContextUsage = {};
  #totalUsd: number | undefined;
  #countedUsd: number | undefined;

  /** What a stored session had cost is unknown until the agent says. */
  constructor(isNew: boolean) {
    this.#countedUsd = isNew ? 0 : undefined;
  }

  update({ used, size, cost }: JsonObject, inTurn: boolean): void {
    this.context = { usedTokens: num(used), maxTokens: num(size) };
    if (obj(cost).currency === "USD") this.#totalUsd = num(obj(cost).amount);
    if (!inTurn) this.#countedUsd ??= this.#totalUsd;
  }

  /** The usage of the turn that this reply to a prompt ends. */
  take(reply: JsonObject): ModelUsage {
    const [total, counted] = [this.#totalUsd, this.#countedUsd];
    this.#countedUsd = total ?? counted;
    const costs = total !== undefined && counted !== undefined && total > counted;
    return { ...tokensOf(obj(reply.usage)), ...(costs && { costUsd: total - counted }) };
  }
}
