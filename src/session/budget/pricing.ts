import onDemand from "#on-demand";
import type { ModelUsage, Price } from "../../core/types.ts";
import { lookUp } from "../../support/json.ts";
import { newerRates, type Rates } from "./newer-prices.ts";

export type Prices = Readonly<Record<string, Price>>;

interface Tokens {
  /** The cached and newly cached ones too. */
  input_tokens: number;
  output_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
}

/** A model of Anthropic's on Bedrock, with its region. */
const BEDROCK = /^(?:([a-z-]+)\.)?anthropic\.(.+?)(?:-v\d+(?::\d+)?)?$/;
/** What Bedrock's regional endpoints cost over its global one, for each recent model in the catalogue of Pi 1.10.0. */
const REGIONAL_PREMIUM = 1.1;

/** What one model call cost by the caller's prices, or else by the lists. `model` may begin with its provider and a slash. */
export function estimateCost(model: string, usage: ModelUsage, prices: Prices): number | undefined {
  const { inputTokens = 0, cachedInputTokens = 0, cacheWriteTokens = 0, outputTokens = 0 } = usage;
  const tokens: Tokens = {
    input_tokens: Math.max(inputTokens, cachedInputTokens + cacheWriteTokens),
    output_tokens: outputTokens,
    cache_read_tokens: cachedInputTokens,
    cache_write_tokens: cacheWriteTokens,
  };
  const slash = model.indexOf("/");
  const bare = model.slice(slash + 1);
  // Claude Code marks the size of the context in the name.
  const name = bare.replace(/\[\w+\]$/, "");
  const own = lookUp(prices, model) ?? lookUp(prices, bare) ?? lookUp(prices, name);
  if (own !== undefined) {
    const { inputUsdPerMillion: input, cachedInputUsdPerMillion: cached = input } = own;
    return costAt([input, own.outputUsdPerMillion, cached, own.cacheWriteUsdPerMillion ?? input], tokens);
  }
  const [, region, hosted] = BEDROCK.exec(name) ?? [];
  const provider = hosted === undefined ? model.slice(0, Math.max(0, slash)) : "aws";
  // Bedrock's regions share a price, and the list does not know them all.
  const listedName = region?.length === 2 ? `us${name.slice(region.length)}` : name;
  const atProvider =
    provider === "" ? undefined : (listedCost(name, tokens, provider) ?? listedCost(listedName, tokens, provider));
  if (atProvider !== undefined) return atProvider;
  // Copilot CLI writes the versions of Claude with a dot.
  const makers = (hosted ?? name).replace(/^(claude-[a-z]+-\d+)\./, "$1-");
  const rates = newerRates(makers, tokens.input_tokens);
  if (hosted === undefined) return listedCost(makers, tokens) ?? (rates && costAt(rates, tokens));
  return rates && costAt(rates, tokens) * (region === "global" ? 1 : REGIONAL_PREMIUM);
}

function costAt([input, output, cached, written = input]: Rates, tokens: Tokens): number {
  const { input_tokens: all, cache_read_tokens: reads, cache_write_tokens: writes } = tokens;
  return ((all - reads - writes) * input + reads * cached + writes * written + tokens.output_tokens * output) / 1e6;
}

function listedCost(model: string, tokens: Tokens, providerId?: string): number | undefined {
  // Its prices come with it, and it is never told to fetch newer ones.
  const { calcPrice } = onDemand.priceList();
  const listed = calcPrice({ ...tokens }, model, providerId === undefined ? {} : { providerId });
  // The list has models for which it knows no price.
  return listed === null || Object.keys(listed.model_price).length === 0 ? undefined : listed.total_price;
}
