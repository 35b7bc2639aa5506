/** Limits on a session's spending, counted from `startSession`, subagents included. */
export interface Budget {
  /** Past this, the turn fails with `budget_exceeded`, and the session closes. */
  maxCostUsd?: number | undefined;
  /** The same for input and output tokens together, cached ones too. */
  maxTotalTokens?: number | undefined;
  /** Each gives one `budget` event when the total reaches it, and stops nothing. `turns` counts completed turns. */
  thresholds?: { [Metric in "costUsd" | "turns" | "tokens"]?: number | readonly number[] | undefined } | undefined;
}

/** What a model costs, in US dollars for a million tokens. */
export interface Price {
  inputUsdPerMillion: number;
  outputUsdPerMillion: number;
  /** Default: the price of input. */
  cachedInputUsdPerMillion?: number | undefined;
  /** Default: the price of input. */
  cacheWriteUsdPerMillion?: number | undefined;
}
