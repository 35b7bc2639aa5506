import type { ModelRequest, ScriptLimit, ScriptStep } from "../core/script.ts";
import { loadScript } from "./load.ts";

/** One conversation's place in its steps. */
export class Track {
  readonly #steps: readonly ScriptStep[];
  #index = 0;
  #played = 0;

  constructor(steps: readonly ScriptStep[]) {
    this.#steps = steps;
  }

  /** Throws when none is left. */
  next(request: () => ModelRequest): ScriptStep {
    const step = this.#steps[this.#index];
    if (step === undefined) throw new Error(`The script has no step left: all ${this.#steps.length} were played.`);
    const given = step.reply ? { ...step, ...loadScript([step.reply(request())])[0] } : step;
    const times = given.times ?? (given.error || given.contextFull || isUsedUp(given.limit) ? "forever" : 1);
    if (times !== "forever" && ++this.#played >= times) [this.#index, this.#played] = [this.#index + 1, 0];
    return given;
  }
}

/** Whether a limit fails the request. */
export function isUsedUp(limit: ScriptLimit | undefined): boolean {
  return limit !== undefined && (limit.used ?? 1) >= 1 && !limit.extraUsage;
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
