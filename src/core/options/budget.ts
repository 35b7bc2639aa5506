/** Limits on a session's spending, counted from `startSession` and including subagents. */
export interface Budget {
  /**
   * The cap on cost, in US dollars. Beyond the cap, the turn fails with `budget_exceeded` and the session closes.
   * Default: no cap.
   */
  maxCostUsd?: number | undefined;
  /**
   * The cap on input and output tokens together, including cached tokens. It works like `maxCostUsd`. Default: no cap.
   */
  maxTotalTokens?: number | undefined;
  /**
   * Totals at which reins emits one `budget` event each, without stopping the turn. `turns` counts completed turns.
   * Default: none.
   */
  thresholds?: { [Metric in "costUsd" | "turns" | "tokens"]?: number | readonly number[] | undefined } | undefined;
}

/** A model's prices, in US dollars per million tokens. */
export interface Price {
  /** The price of input tokens. */
  inputUsdPerMillion: number;
  /** The price of output tokens. */
  outputUsdPerMillion: number;
  /** The price of tokens that are read from the cache. Default: the input price. */
  cachedInputUsdPerMillion?: number | undefined;
  /** The price of tokens that are written to the cache. Default: the input price. */
  cacheWriteUsdPerMillion?: number | undefined;
}
