import type { Usage } from "../../index.ts";

/** Usage as Anthropic's API gives it, where the input leaves the cache out. */
export function claudeUsage(usage: Usage): Record<string, number> | null {
  const { inputTokens, outputTokens = 0, cachedInputTokens = 0, cacheWriteTokens = 0 } = usage;
  if (inputTokens === undefined) return null;
  return {
    input_tokens: inputTokens - cachedInputTokens - cacheWriteTokens,
    output_tokens: outputTokens,
    cache_creation_input_tokens: cacheWriteTokens,
    cache_read_input_tokens: cachedInputTokens,
  };
}
