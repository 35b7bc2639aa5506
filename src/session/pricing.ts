import { createRequire } from "node:module";
import type * as PriceList from "@pydantic/genai-prices";
import type { Price } from "../core/budget.ts";
import { lookUp } from "../support/json.ts";
import type { ModelUsage } from "../core/result.ts";

export type Prices = Readonly<Record<string, Price>>;

// Required at first need, in the middle of a frame. Its prices are bundled, and it is never told to fetch newer ones.
const require = createRequire(import.meta.url);

/** What one model call cost by the caller's prices, or else by the list. `model` may begin with its provider and a slash. */
export function estimateCost(model: string, usage: ModelUsage, prices: Prices): number | undefined {
  const { inputTokens = 0, cachedInputTokens = 0, cacheWriteTokens = 0, outputTokens = 0 } = usage;
  const fresh = Math.max(0, inputTokens - cachedInputTokens - cacheWriteTokens);
  const slash = model.indexOf("/");
  const bare = model.slice(slash + 1);
  const own = lookUp(prices, model) ?? lookUp(prices, bare);
  if (own !== undefined) {
    const input = own.inputUsdPerMillion;
    const cached = cachedInputTokens * (own.cachedInputUsdPerMillion ?? input);
    const written = cacheWriteTokens * (own.cacheWriteUsdPerMillion ?? input);
    return (fresh * input + cached + written + outputTokens * own.outputUsdPerMillion) / 1e6;
  }
  const { calcPrice }: typeof PriceList = require("@pydantic/genai-prices");
  const tokens = {
    input_tokens: fresh + cachedInputTokens + cacheWriteTokens,
    cache_read_tokens: cachedInputTokens,
    cache_write_tokens: cacheWriteTokens,
    output_tokens: outputTokens,
  };
  const atProvider = slash > 0 ? calcPrice(tokens, bare, { providerId: model.slice(0, slash) }) : null;
  const listed = atProvider ?? calcPrice(tokens, bare);
  // The list has models for which it knows no price.
  return listed === null || Object.keys(listed.model_price).length === 0 ? undefined : listed.total_price;
}
