/** Tool calls in words that suit every agent. Relative paths start at the session's directory. */
export interface ScriptCalls {
  shell?: string | undefined;
  write?: { path: string; content: string } | undefined;
  /** Replaces whole lines. Some agents insist on a `read` of the file first. */
  edit?: { path: string; oldText: string; newText: string } | undefined;
  read?: string | undefined;
  /** Starts a subagent that plays its own steps. It is told apart by its prompt, which must be unique. */
  subagent?: { prompt: string; steps: readonly ScriptStep[]; background?: boolean | undefined } | undefined;
  question?: { question: string; options: readonly string[] } | undefined;
  /** An in-process tool or a built-in one by its name, or an MCP tool as `mcp__<server>__<tool>`. */
  tool?: { name: string; input?: Record<string, unknown> | undefined } | undefined;
  /** What the call gives, in place of running. Only the fake agent takes this. */
  result?: { output: string; isError?: boolean | undefined } | undefined;
}

/** One reply of the model. */
export interface ScriptStep extends ScriptCalls {
  thinking?: string | undefined;
  text?: string | undefined;
  /** More calls in the same reply. */
  calls?: readonly ScriptCalls[] | undefined;
  /** Input includes the cached tokens, and output the reasoning. Default: 100 in and 10 out. */
  usage?:
    | {
        inputTokens?: number | undefined;
        cachedInputTokens?: number | undefined;
        outputTokens?: number | undefined;
        reasoningTokens?: number | undefined;
      }
    | undefined;
  /** Fails the request with this HTTP status. `retryAfterMs` says when a limit resets. */
  error?: { status: number; message?: string | undefined; retryAfterMs?: number | undefined } | undefined;
  /** Ends the reply as a refusal by the provider's safety check. */
  refusal?: boolean | undefined;
  /** Ends the reply as cut at the model's limit of output. */
  truncated?: boolean | undefined;
  /** More response headers, such as `retry-after`. */
  headers?: Record<string, string> | undefined;
  /** A pause before each piece of the stream. */
  delayMs?: number | undefined;
  /** Ends the stream after its text: `drop` cuts it, `hang` leaves it silent, and `crash` kills the fake agent. */
  fault?: "drop" | "hang" | "crash" | undefined;
  /** How many requests this step answers. Default: one, but all for an `error`, since agents retry. */
  times?: number | "forever" | undefined;
}

/** Steps, or the path of a JSON file that holds `{ "formatVersion": 1, "steps": […] }`. */
export type Script = readonly ScriptStep[] | string;

/** One conversation's place in its steps. */
export class Track {
  readonly #steps: readonly ScriptStep[];
  #index = 0;
  #played = 0;

  constructor(steps: readonly ScriptStep[]) {
    this.#steps = steps;
  }

  /** Throws when none is left. */
  next(): ScriptStep {
    const step = this.#steps[this.#index];
    if (step === undefined) throw new Error(`The script has no step left: all ${this.#steps.length} were played.`);
    const times = step.times ?? (step.error ? "forever" : 1);
    if (times !== "forever" && ++this.#played >= times) [this.#index, this.#played] = [this.#index + 1, 0];
    return step;
  }
}

/** The tokens that a step reports. */
export function tokensOf({ usage = {} }: ScriptStep): Record<keyof NonNullable<ScriptStep["usage"]>, number> {
  const { inputTokens = 100, cachedInputTokens = 0, outputTokens = 10, reasoningTokens = 0 } = usage;
  return { inputTokens, cachedInputTokens, outputTokens, reasoningTokens };
}

/** Cuts text into words, as a model streams it. Long text is cut into at most about 200 pieces. */
export function pieces(text: string | undefined): string[] {
  const least = Math.ceil((text?.length ?? 0) / 200) || 1;
  return text?.match(new RegExp(`[^]{1,${least}}\\S{0,40}\\s?`, "gu")) ?? [];
}
