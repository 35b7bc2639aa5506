import * as z from "zod";
import type { BatchOptions } from "../../core/entries/batch.ts";
import { compact, obj } from "../../support/json.ts";
import { named, say, type Words } from "../../support/problems.ts";
import { callback, name, optionProblems, strictObject } from "../../support/schema.ts";

const notForBatches = z.never({ error: "is not an option of a batch." });
const count = z.number().int().positive("must be above 0.");

export const runnerShape = {
  state: name,
  concurrency: count,
  maxCostUsd: z.number().positive("must be above 0."),
  onProgress: callback,
  signal: z.instanceof(AbortSignal, { error: "must be an AbortSignal." }),
};

const ownSchema = strictObject({
  ...runnerShape,
  prompt: name,
  definition: z.looseObject({ options: callback }),
  variables: z.record(z.string(), z.string()),
  handlers: z.unknown(),
  agents: z.array(z.union([name, strictObject({ agent: name, model: name.optional() })])).min(1, "must name an agent."),
  limit: count,
  worktree: z.boolean(),
  base: name,
  commitMessage: name,
  setup: name,
  verify: name,
  verifyRetries: z.number().int().nonnegative("cannot be negative."),
  verifyTimeoutMs: z.number().positive("must be above 0."),
  retryFailed: z.boolean(),
  ...Object.fromEntries(
    "resume continueLast fork forkAt record replay keepProcesses onFrame".split(" ").map((key) => [key, notForBatches]),
  ),
}).partial();

const part = (options: BatchOptions, isOwn: boolean): BatchOptions =>
  compact(Object.fromEntries(Object.entries(options).filter(([key]) => key in ownSchema.shape === isOwn)));

/** The options that are those of each job's session. */
export const sessionOptionsIn = (options: BatchOptions): BatchOptions => part(options, false);

/** The entries of `agents`, each with the label that ends its jobs' ids. */
export function rivalsIn({
  agents = [],
}: BatchOptions): { agent: string; model?: string | undefined; label: string }[] {
  return agents.map((entry) => {
    const { agent, model } = typeof entry === "string" ? { agent: entry, model: undefined } : entry;
    return { agent, model, label: model === undefined ? agent : `${agent}:${model}` };
  });
}

/** The problems of the options that are the batch's own. */
export function batchProblems(options: BatchOptions): Words[] {
  const problems: Words[] = optionProblems(ownSchema, part(options, true));
  for (const [index, entry] of (Array.isArray(options.fallback) ? options.fallback : []).entries())
    for (const key of ["resume", "record", "replay"].filter((one) => obj(entry)[one] !== undefined))
      problems.push(`fallback[${index}].${key}: is not an option of a batch.`);
  if (problems.length > 0 || options.agents === undefined) return problems;
  const labels = rivalsIn(options).map(({ label }) => label);
  if (new Set(labels).size < labels.length)
    problems.push(say`{agents} names one twice. To compare two models, give each its own.`);
  for (const key of (["agent", "model"] as const).filter((one) => options[one] !== undefined))
    problems.push(say`With {agents}, each entry names its agent and model. Leave out ${named(key)}.`);
  return problems;
}
