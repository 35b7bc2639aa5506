import type { JobRecord } from "../../core/entries/batch.ts";
import { duration } from "../../support/figures.ts";
import { type Html, html } from "./html.ts";
import { agentOf, clipped, cost, diffSize, figure, headings, linkTo } from "./words.ts";

const MOST_COMPARED_JOBS = 1000;

/** What some jobs add up to. */
export class Tally {
  readonly counts = { completed: 0, failed: 0, interrupted: 0, running: 0, pending: 0 };
  readonly diffstat = { files: 0, insertions: 0, deletions: 0 };
  jobs = 0;
  durationMs = 0;
  costUsd: number | undefined;

  add({ status, durationMs, costUsd, diffstat }: JobRecord): void {
    this.jobs++;
    this.counts[status]++;
    this.durationMs += durationMs;
    if (costUsd !== undefined) this.costUsd = (this.costUsd ?? 0) + costUsd;
    for (const key of ["files", "insertions", "deletions"] as const) this.diffstat[key] += diffstat?.[key] ?? 0;
  }
}

function tallyRow([agent, { jobs, counts, costUsd, durationMs, diffstat }]: [string, Tally]): Html {
  const { completed, failed, pending } = counts;
  const cells = [
    html`<progress max="${jobs}" value="${completed}"></progress> ${figure(completed)} of ${figure(jobs)}`,
    figure(failed),
    cost(costUsd),
    cost(costUsd === undefined || completed === 0 ? undefined : costUsd / completed),
    duration(durationMs),
    jobs > pending ? duration(durationMs / (jobs - pending)) : "–",
    diffSize(diffstat),
  ];
  return html`<tr><th scope="row">${clipped(agent)}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
}

function comparedCell({ status, attempts, durationMs, costUsd, diffstat }: JobRecord, anchor?: string): Html {
  const figures = html`<small>${duration(durationMs)} · ${cost(costUsd)}${diffstat?.files ? html` · ${diffSize(diffstat)}` : ""}</small>`;
  return html`${linkTo(anchor, html`<b class="${status}">${status}</b>`)} ${attempts.length > 0 && figures}`;
}

const inOrder = <Value>(map: Map<string, Value>): [string, Value][] =>
  [...map].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));

/** Each agent's totals, and for a comparison each job's outcome on each agent. */
export class Agents {
  readonly #tallies = new Map<string, Tally>();
  /** The cells, by job and then by agent. */
  readonly #compared = new Map<string, Map<string, Html>>();
  #isCut = false;

  add(job: JobRecord, anchor: string | undefined): void {
    const agent = agentOf(job);
    if (agent === undefined) return;
    const tally = this.#tallies.get(agent) ?? new Tally();
    this.#tallies.set(agent, tally);
    tally.add(job);
    if (job.comparison === undefined) return;
    const cells = this.#compared.get(job.comparison.job);
    if (cells === undefined && this.#compared.size === MOST_COMPARED_JOBS) this.#isCut = true;
    else this.#compared.set(job.comparison.job, (cells ?? new Map()).set(agent, comparedCell(job, anchor)));
  }

  totals(): Html | false {
    const titles = ["Agent", "Passed", "Failed", "Cost", "Cost per pass", "Time", "Time per job", "Diff"];
    return (
      this.#tallies.size > 0 &&
      html`<h2>Agents</h2>
<div class="wide"><table id="agents">${headings(titles)}${inOrder(this.#tallies).map(tallyRow)}</table></div>`
    );
  }

  comparison(): Html | false {
    if (this.#compared.size === 0) return false;
    const agents = inOrder(this.#tallies).map(([agent]) => agent);
    const rows = inOrder(this.#compared).map(
      ([job, cells]) =>
        html`<tr><th scope="row">${clipped(job)}</th>${agents.map((agent) => html`<td>${cells.get(agent) ?? "–"}</td>`)}</tr>\n`,
    );
    return html`<h2>Side by side</h2>
<div class="wide"><table id="comparison">${headings(["Job", ...agents.map((agent) => clipped(agent))])}${rows}</table></div>
${this.#isCut && html`<p class="cut">This table ends after ${figure(MOST_COMPARED_JOBS)} jobs. For all jobs, run <code>reins batch report -o jobs.csv</code></p>`}`;
  }
}
