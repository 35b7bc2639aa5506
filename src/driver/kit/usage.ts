import type { ModelUsage, Usage } from "../../core/types.ts";

const TOKENS = ["inputTokens", "cachedInputTokens", "cacheWriteTokens", "outputTokens", "reasoningTokens"] as const;
const FIGURES = [...TOKENS, "costUsd"] as const;

/** Adds two usages. A figure that both lack stays absent, and one estimate makes the sum an estimate. */
export function addUsage(a: ModelUsage, b: ModelUsage): ModelUsage {
  const sum: ModelUsage = {};
  for (const key of FIGURES) {
    if (a[key] !== undefined || b[key] !== undefined) sum[key] = (a[key] ?? 0) + (b[key] ?? 0);
  }
  if (sum.costUsd !== undefined) {
    // Keeps 0.1 + 0.2 from showing as 0.30000000000000004.
    sum.costUsd = Number(sum.costUsd.toFixed(12));
    sum.costSource = a.costSource === "estimated" || b.costSource === "estimated" ? "estimated" : "reported";
  }
  return sum;
}

/** The same usage without the figures that cannot be true, which would otherwise lower a total. */
export function plausible(usage: ModelUsage): ModelUsage {
  const wrong = FIGURES.filter((key) => !((usage[key] ?? 0) >= 0 && (usage[key] ?? 0) <= Number.MAX_SAFE_INTEGER));
  return { ...usage, ...Object.fromEntries(wrong.map((key) => [key, undefined])) };
}

/** What `total` holds beyond `counted`, for agents that report running totals. */
export function usageSince(total: ModelUsage, counted: ModelUsage): ModelUsage {
  const rest: ModelUsage = {};
  for (const key of FIGURES) {
    const figure = total[key];
    if (figure !== undefined) rest[key] = Math.max(0, figure - (counted[key] ?? 0));
  }
  return rest;
}

/** Whether any token or cent was spent. */
export function isSpent(usage: ModelUsage): boolean {
  return FIGURES.some((key) => (usage[key] ?? 0) > 0);
}

/** A new total with one more report from `model`. */
export function withUsage(total: Usage, model: string, usage: ModelUsage): Usage {
  const before = Object.hasOwn(total.byModel, model) ? total.byModel[model] : undefined;
  return { ...addUsage(total, usage), byModel: { ...total.byModel, [model]: addUsage(before ?? {}, usage) } };
}
