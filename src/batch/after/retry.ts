import * as z from "zod";
import { loadAgent } from "../../api/agent-files.ts";
import type { Batch, BatchOptions, RetryOptions } from "../../core/entries/batch.ts";
import type { TemporalTarget } from "../../core/entries/temporal.ts";
import type { ReinsError } from "../../core/errors.ts";
import { compact } from "../../support/json.ts";
import { invalidOptions, refuse, say } from "../../support/problems.ts";
import { callback, name, optionProblems, strictObject } from "../../support/schema.ts";
import { didYouMean } from "../../support/suggest.ts";
import { digest, type Row } from "../input/fields.ts";
import { runnerShape } from "../input/options.ts";
import { BatchPlan } from "../input/plan.ts";
import { Run } from "../run.ts";
import type { Brief } from "../state/journal.ts";
import { Keeper, trustedState } from "../state/keeper.ts";
import type { Ledger } from "../state/ledger.ts";
import { batchOf, lastAttempts } from "../state/records.ts";

const schema = strictObject({ ...runnerShape, jobs: z.array(name), prompt: name, onEvent: callback }).partial();
const CURE =
  " Run the original command again, with --retry-failed. To change its prompt as well, add --state and this batch's folder.";

const cannot = (why: string): ReinsError =>
  invalidOptions(`This batch cannot be retried from its journal: ${why}.${CURE}`);

/** How the jobs of a plan are checked, and then carried out. */
export interface Carrier {
  isTemporal: boolean;
  prepare(plan: BatchPlan): Promise<(run: Run) => Promise<void>>;
}

async function optionsIn({ settings }: Ledger): Promise<BatchOptions & { temporal?: TemporalTarget }> {
  if (settings === undefined) throw cannot("it is of format 1, which has no settings");
  if ("withheld" in settings) throw cannot(`the settings held ${settings.withheld}, so they were not kept`);
  if (settings.directory !== process.cwd())
    throw invalidOptions(
      `The batch was started in ${settings.directory}, where its relative paths begin. Retry it from there.`,
    );
  return {
    ...settings.options,
    definition: settings.definition === undefined ? undefined : await loadAgent(settings.definition),
  };
}

function namedJobs(ledger: Ledger, ids: readonly string[]): string[] {
  const problems = ids.flatMap((id) => {
    if (!ledger.ids.has(id)) return `The batch has no job "${id}".${didYouMean(id, [...ledger.ids])}`;
    return ledger.job(id).attempts.length === 0 ? `The job "${id}" has not run yet. Run the original command.` : [];
  });
  refuse(problems);
  return [...new Set(ids)];
}

/** The plan of the batch, with only these jobs. */
async function planOf(ledger: Ledger, ids: ReadonlySet<string>, given: RetryOptions): Promise<BatchPlan> {
  const { temporal, ...stored } = await optionsIn(ledger);
  const [rows, briefs] = [new Map<string, Row>(), new Map<string, Brief>()];
  for (const { id, brief } of lastAttempts(ledger)) {
    if (!ids.has(id) || brief === undefined) continue;
    if (brief.prompt === undefined) throw cannot(`the job "${id}" last ran under format 1, which does not keep a job`);
    if (brief.fields === undefined) throw cannot(`the job "${id}" held a secret, so it was not kept`);
    const row = ledger.comparisonOf(id)?.job ?? id;
    rows.set(row, { at: row, id: row, fields: brief.fields });
    briefs.set(id, brief);
  }
  const { concurrency, maxCostUsd, signal, onProgress, onEvent } = given;
  const options = {
    ...stored,
    ...compact({ concurrency, maxCostUsd, signal, onProgress, onEvent }),
    state: ledger.state,
  };
  const plan = new BatchPlan([], options, { temporal, rows: [...rows.values()] });
  plan.jobs = plan.jobs.filter(({ id }) => ids.has(id));
  if (plan.jobs.some((job) => plan.definedDigestOf(job) !== briefs.get(job.id)?.defined))
    throw cannot("its definition has changed");
  plan.refuse(plan.jobs.flatMap((job) => plan.lacking(job, given.prompt).map((problem) => `${job.id}: ${problem}`)));
  return plan;
}

/** Runs jobs again. After a crash, the same request does only what it has left. */
export async function retry(given: RetryOptions, carrier: Carrier): Promise<Batch> {
  refuse(optionProblems(schema, given));
  const { jobs: ids = [], prompt } = given;
  return Keeper.hold(await trustedState(given.state, CURE), given.signal, async (keeper) => {
    const { ledger } = keeper;
    if (ledger.onTemporal !== carrier.isTemporal)
      throw invalidOptions(
        `Retry this batch where it ran, with retryBatch of reins/${ledger.onTemporal ? "temporal" : "batch"}.`,
      );
    const asked = digest([ids.toSorted(), prompt], 12);
    const goesOn = ledger.openRetry === asked;
    if (ledger.remote && !goesOn)
      throw invalidOptions("The batch is still at work on Temporal. Repeat the command that began that work.");
    const due = [...ledger.ids].filter((id) => ledger.job(id).status === "failed" || ledger.retrying.has(id));
    const chosen = ids.length > 0 ? namedJobs(ledger, ids) : due;
    const targets = goesOn ? chosen.filter((id) => ledger.retrying.has(id)) : chosen;
    const plan = await planOf(ledger, new Set(targets), given);
    const work = await carrier.prepare(plan);
    const run = new Run(plan, keeper);
    if (prompt !== undefined && run.discretion.holdsSecret(prompt))
      throw invalidOptions(say`{prompt} holds a secret, which would enter the journal. Take it out.`);
    if (!goesOn && (targets.length === 0 || run.stopAtCap())) return batchOf(ledger);
    run.note({ type: "retry", asked, ...(goesOn ? { jobs: [] } : { jobs: targets, prompt }) });
    const batch = await run.carryOut([], work);
    if (!targets.some((id) => ledger.retrying.has(id)) && !ledger.remote) run.note({ type: "retried" });
    return batch;
  });
}
