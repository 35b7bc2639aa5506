/** US dollars for a million tokens. Without a price of its own, newly cached input costs the same as other input. */
export type Rates = readonly [input: number, output: number, cachedInput: number, cacheWrite?: number];

/** The usual rates, and those of a request with more than `LONG_INPUT_TOKENS`, if they differ. */
type Row = readonly [usual: Rates, long?: Rates];

const LONG_INPUT_TOKENS = 272_000;

/** The models that the CLIs offer and `@pydantic/genai-prices` 0.1.13 lacks, by where each price was read. */
export const NEWER_PRICES = {
  // The cost that it reports for a call with a known count of each kind of token.
  "Claude Code 2.1.358": {
    "claude-opus-5-6": [[4, 20, 0.2, 5]],
    "claude-sonnet-5-6": [[2, 10, 0.1, 2.5]],
    "claude-fable-5-2": [[8, 40, 0.2, 10]],
  },
  // The catalogue in its package @earendil-works/pi-ai, for OpenAI, Google and GitHub Copilot.
  "Pi 1.10.0": {
    "gpt-6.3-astra": [
      [8, 40, 0.4, 10],
      [16, 60, 0.8, 20],
    ],
    "gpt-6.2-astra": [
      [8, 40, 0.4, 10],
      [16, 60, 0.8, 20],
    ],
    "gpt-6.2-sol": [
      [2, 10, 0.1, 2.5],
      [4, 15, 0.2, 5],
    ],
    "gpt-6.1-terra": [
      [1, 5, 0.05, 1.25],
      [2, 7.5, 0.1, 2.5],
    ],
    "gpt-daybreak-blue-latest": [
      [5, 30, 0.5, 6.25],
      [10, 45, 1, 12.5],
    ],
    "gpt-daybreak-red-latest": [[12.5, 75, 1.25, 15.625]],
    "gemini-4-carbon": [[4, 20, 0.2]],
    "gemini-4-neon": [[3, 15, 0.15]],
    "gemini-4-hydrogen": [[1.5, 7.5, 0.075]],
    "mai-code-2": [[0.5, 2.5, 0.025]],
    "mai-code-2-flash": [[0.05, 0.25, 0.005]],
    "mai-code-1.1-flash": [[0.2, 1.2, 0.02]],
  },
} satisfies Record<string, Record<string, Row>>;

const ROWS = new Map<string, Row>(Object.values(NEWER_PRICES).flatMap((rows) => Object.entries<Row>(rows)));

export function newerRates(model: string, inputTokens: number): Rates | undefined {
  const [usual, long = usual] = ROWS.get(model) ?? [];
  return inputTokens > LONG_INPUT_TOKENS ? long : usual;
}
