import { loadDriver } from "../api/registry.ts";
import type { BatchPlan } from "../batch/input/plan.ts";
import { Policy } from "../policy/policy.ts";
import { credentialsIn } from "../process/environment.ts";
import { sessionProblems } from "../session/plan/check-options.ts";
import { compact, obj } from "../support/json.ts";
import { refuse, unsupported } from "../support/problems.ts";
import { CREDENTIAL } from "../support/secret-shapes.ts";
import type { Page } from "./protocol.ts";

// Temporal takes a payload of 2 MB, and a history of 51,200 events or 50 MB. It warns from about a fifth of each.
const MOST_JOBS_A_PAGE = 200;
const MOST_BYTES_A_PAGE = 400_000;

/** The options that mean the same on any machine, and hold no code. */
const TRAVELLING =
  /^(agent|addDirs|model|effort|thinking|plans|systemPrompt|appendSystemPrompt|permissions|sandbox|snapshots|trustProject|output|budget|prices|timeouts|native|history|fallback|waitForLimitMs)$/;

/** Throws unless every job can go to a worker, with no credential in it. */
export async function checkForTemporal(plan: BatchPlan): Promise<void> {
  await plan.checkEach(async ({ options }) => {
    const { nativeSchema, tools } = await loadDriver(options.agent);
    refuse(sessionProblems(options, nativeSchema));
    refuse(
      new Policy({ ...options.permissions }, tools, { cwd: "/", home: "/" }).problems.map(
        (one) => `permissions: ${one}`,
      ),
    );
    const stay = Object.entries(compact(options)).filter(
      ([key, value]) => !TRAVELLING.test(key) && key !== "cwd" && JSON.stringify(value) !== "[]",
    );
    const own = (options.fallback ?? []).flatMap((entry) => Object.entries(compact(obj(entry))));
    const kept = own.flatMap(([key]) => (TRAVELLING.test(key) ? [] : key));
    if (kept.length > 0)
      throw unsupported(`On Temporal, a fallback cannot carry "${kept[0]}", since that belongs to one machine.`);
    if (typeof options.history === "string")
      throw unsupported('On Temporal, "history" cannot be a path, since workers share no disk. Give the transcript.');
    if (options.waitForLimitMs === Number.POSITIVE_INFINITY)
      throw unsupported('On Temporal, "waitForLimitMs" must be finite.');
    for (const { agent } of (options.fallback ?? []).map((one) => (typeof one === "string" ? { agent: one } : one)))
      await loadDriver(agent);
    if (stay.length > 0)
      throw unsupported(
        `On Temporal, a batch cannot carry ${stay.map(([key]) => `"${key}"`).join(", ")}. Give that to the workers.`,
      );
    if (options.output && "~standard" in options.output)
      throw unsupported('On Temporal, "output" must be plain JSON Schema.');
  });
  const secrets = credentialsIn(process.env, 12).map((secret) => JSON.stringify(secret).slice(1, -1));
  plan.refuse(
    plan.jobs.flatMap((job) => {
      const text = JSON.stringify(plan.taskOf(job));
      const needsRepo = job.fields.has("cwd") || plan.options.worktree || plan.options.cwd !== undefined;
      const problem = [
        needsRepo && job.repo === undefined && "has no repo. Workers share no disk, so give each job a git URL.",
        Buffer.byteLength(text) > MOST_BYTES_A_PAGE &&
          `is over ${MOST_BYTES_A_PAGE / 1000} kB, which is too large for Temporal.`,
        (text.search(CREDENTIAL) >= 0 || secrets.some((one) => text.includes(one))) &&
          "holds a credential, which would enter Temporal's history.",
      ].find(Boolean);
      return problem ? `${job.at}: ${problem}` : [];
    }),
  );
}

/** The jobs in groups, each of which one workflow can hold. */
export function* inPages(jobs: Iterable<Page["jobs"][number]>): Generator<Page["jobs"]> {
  let page: Page["jobs"] = [];
  let bytes = 0;
  for (const job of jobs) {
    const size = Buffer.byteLength(JSON.stringify(job));
    if (page.length === MOST_JOBS_A_PAGE || (page.length > 0 && bytes + size > MOST_BYTES_A_PAGE)) {
      yield page;
      [page, bytes] = [[], 0];
    }
    page.push(job);
    bytes += size;
  }
  if (page.length > 0) yield page;
}
