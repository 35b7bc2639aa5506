import type { ModelUsage } from "../../core/types.ts";
import type { DriverEvent, EventOf } from "../../driver/contract.ts";
import { addUsage, isSpent, usageSince } from "../../driver/kit/usage.ts";
import { isObject, type JsonObject, num, obj } from "../../support/json.ts";

/** Anthropic counts cache reads and writes apart from the input. */
function inclusive(input: unknown, cached: unknown, written: unknown): ModelUsage {
  const [fresh, cachedInputTokens, cacheWriteTokens] = [num(input), num(cached), num(written)];
  const inputTokens = fresh === undefined ? undefined : fresh + (cachedInputTokens ?? 0) + (cacheWriteTokens ?? 0);
  return { inputTokens, cachedInputTokens, cacheWriteTokens };
}

/** Reads the `usage` of an API message. */
export function messageUsage(usage: JsonObject): ModelUsage {
  return {
    ...inclusive(usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens),
    outputTokens: num(usage.output_tokens),
    reasoningTokens: num(obj(usage.output_tokens_details).thinking_tokens),
  };
}

function byModel(table: unknown): Map<string, ModelUsage> {
  const entries = Object.entries(obj(table)).map(([model, value]): [string, ModelUsage] => {
    const usage = obj(value);
    const input = inclusive(usage.inputTokens, usage.cacheReadInputTokens, usage.cacheCreationInputTokens);
    return [
      model,
      {
        ...input,
        outputTokens: num(usage.outputTokens),
        reasoningTokens: num(usage.thinkingTokens),
        costUsd: num(usage.costUSD),
      },
    ];
  });
  return new Map(entries);
}

function growth(totals: Map<string, ModelUsage>, before: Map<string, ModelUsage>): Map<string, ModelUsage> {
  return new Map([...totals].map(([model, total]) => [model, usageSince(total, before.get(model) ?? {})]));
}

/**
 * Reports usage as early as it is known, and each token once. The stream tells the main agent's tokens
 * call by call. Only a result tells the cost, the subagents and the side requests, so it adds the rest.
 */
export class UsageMeter {
  /** What has been reported since the last result. */
  #reported = new Map<string, ModelUsage>();
  /** Unknown after a resume, when the totals include earlier processes. */
  #totals: Map<string, ModelUsage> | undefined;
  #polls = false;

  constructor(resumed: boolean) {
    this.#totals = resumed ? undefined : new Map();
  }

  /** From now on the totals are asked for. They can run ahead of the stream, so its figures are left out. */
  pollFrom(totals: JsonObject): void {
    this.#polls = true;
    this.#totals = byModel(totals);
  }

  call(model: string, usage: ModelUsage): DriverEvent[] {
    return this.#polls ? [] : [{ ...this.#count(model, usage), costFollows: true }];
  }

  poll(totals: JsonObject): DriverEvent[] {
    return this.#beyondReported(growth(byModel(totals), this.#totals ?? new Map()));
  }

  result(frame: JsonObject, mainModel: string): DriverEvent[] {
    const events = this.#beyondReported(this.#sinceLastResult(frame, mainModel));
    this.#reported = new Map();
    return events;
  }

  #count(model: string, usage: ModelUsage): EventOf<"usage"> {
    this.#reported.set(model, addUsage(this.#reported.get(model) ?? {}, usage));
    return { type: "usage", model, usage };
  }

  #beyondReported(spent: Map<string, ModelUsage>): DriverEvent[] {
    // A provider may name a model one way in the stream and another here.
    let unmatched = [...this.#reported].reduce<ModelUsage>(
      (sum, [model, usage]) => (spent.has(model) ? sum : addUsage(sum, usage)),
      {},
    );
    return [...spent].flatMap(([model, total]) => {
      const rest = usageSince(total, this.#reported.get(model) ?? {});
      const usage = addUsage(usageSince(rest, unmatched), {});
      unmatched = usageSince(unmatched, rest);
      return isSpent(usage) ? this.#count(model, usage) : [];
    });
  }

  #sinceLastResult(frame: JsonObject, mainModel: string): Map<string, ModelUsage> {
    const before = this.#totals;
    const totals = byModel(frame.modelUsage);
    this.#totals = totals;
    // This field is missing from the published types (2.1.358), so the two below stand by.
    if (isObject(frame.model_usage_since_last_result)) return byModel(frame.model_usage_since_last_result);
    if (before === undefined || totals.size === 0) return new Map([[mainModel, messageUsage(obj(frame.usage))]]);
    return growth(totals, before);
  }
}
