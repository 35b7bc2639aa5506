import type { Batch, JobRecord } from "../../core/entries/batch.ts";
import { duration } from "../../support/figures.ts";
import { type Html, html } from "./html.ts";
import { Texts } from "./texts.ts";
import { agentOf, clipped, cost, counted, diffSize, figure } from "./words.ts";

const MOST_JOBS = 5000;
/** For the prompts, errors, answers and diffs of all jobs together. */
const TEXT_BYTES = 12_000_000;
const MOST_BARS = 12;
/** A shorter attempt would not be seen. */
const LEAST_BAR_PERCENT = 1;

/** The time from the start of the first attempt to the end of the last, in milliseconds. */
export interface Span {
  start: number;
  end: number;
}

interface Row {
  startedAt: number;
  /** The timeline's scale is known only after the last job. */
  write(span: Span): Html[];
}

function facts({ id, repo, branch, pullRequest, diffstat, agent, result, attempts, sessionId }: JobRecord): Html {
  const isLink = pullRequest !== undefined && /^https?:\/\/\S{1,500}$/.test(pullRequest);
  const all = {
    Job: id,
    Repository: repo,
    Branch: branch,
    "Pull request": isLink ? html`<a href="${pullRequest}" rel="noreferrer">${pullRequest}</a>` : pullRequest,
    Changes:
      diffstat && (diffstat.files > 0 ? html`${counted(diffstat.files, "file")}, ${diffSize(diffstat)}` : "none"),
    Agent: [agent, result?.model].filter(Boolean).join(", "),
    Attempts: attempts.length > 1 && figure(attempts.length),
    Session: sessionId,
  };
  return html`<dl>${Object.entries(all).map(
    ([name, value]) => value && html`<dt>${name}</dt><dd>${typeof value === "string" ? clipped(value) : value}</dd>`,
  )}</dl>`;
}

function timeline({ attempts, status }: Pick<JobRecord, "attempts" | "status">, { start, end }: Span): Html {
  const percent = (time: string): number => ((Date.parse(time) - start) / (end - start || 1)) * 100;
  const bars = attempts.map(({ startedAt, endedAt }, index) => {
    const width = Math.max(percent(endedAt) - percent(startedAt), LEAST_BAR_PERCENT);
    const left = Math.min(percent(startedAt), 100 - width);
    return html`<rect class="${index < attempts.length - 1 ? "interrupted" : status}" x="${left.toFixed(2)}%" width="${width.toFixed(2)}%" height="100%"/>`;
  });
  return html`<svg aria-hidden="true">${bars}</svg>`;
}

/** It takes no record, so that a row cannot keep a whole diff in memory. */
function rowOf(before: Html, bars: Pick<JobRecord, "attempts" | "status">, after: Html): Row {
  const startedAt = Date.parse(bars.attempts[0]?.startedAt ?? "") || Number.MAX_VALUE;
  return { startedAt, write: (span) => [before, timeline(bars, span), after] };
}

/** A row for each job, which opens to its texts. If there are too many, the failed ones are kept first. */
export class JobList {
  readonly #rows: Row[] = [];
  readonly #texts: Texts;
  readonly #room: { failed: number; others: number };
  #leftOut = 0;

  constructor({ state, total, failed }: Batch) {
    this.#texts = new Texts(state, TEXT_BYTES, Math.min(total, MOST_JOBS));
    this.#room = { failed: MOST_JOBS, others: MOST_JOBS - failed };
  }

  /** The anchor of the row that a job will have, if there is room for one. */
  reserve({ status }: JobRecord): string | undefined {
    const hasRoom = this.#room[status === "failed" ? "failed" : "others"]-- > 0;
    if (hasRoom && this.#rows.length < MOST_JOBS) return `job-${this.#rows.length}`;
    this.#leftOut++;
    return undefined;
  }

  add(job: JobRecord, anchor: string, cause: number | undefined): void {
    const { id, status, attempts, warnings } = job;
    const warned = Boolean(warnings?.length) && html` <b class="interrupted" title="It has warnings">!</b>`;
    const before = html`<details id="${anchor}" data-status="${status}" data-cause="${cause}"><summary class="row"><span>${clipped(id)}</span> <span>${clipped(agentOf(job) ?? "")}</span> <span><b class="${status}">${status}</b>${warned}</span> `;
    const after = html`<span>${diffSize(job.diffstat)}</span> <span>${attempts.length > 0 ? duration(job.durationMs) : "–"}</span> <span>${cost(job.costUsd)}</span></summary>
<div>${facts(job)}${this.#texts.of(job)}</div></details>\n`;
    this.#rows.push(rowOf(before, { status, attempts: attempts.slice(-MOST_BARS) }, after));
  }

  /** It stays in pieces, so that the rows are copied only once, into the page. */
  section(span: Span, counts: Readonly<Record<JobRecord["status"], number>>): Html[] {
    const options = Object.entries(counts).map(
      ([status, count]) => count > 0 && html`<option value="${status}">${status} (${figure(count)})</option>`,
    );
    const rows = this.#rows.sort((a, b) => a.startedAt - b.startedAt).flatMap((row) => row.write(span));
    const head = html`<h2>Jobs</h2>
${this.#leftOut > 0 && html`<p class="cut">This list leaves out ${counted(this.#leftOut, "job")}, and keeps failed jobs first. For all jobs, run <code>reins batch report -o jobs.csv</code></p>`}
<search><input id="text" type="search" placeholder="Filter by text" aria-label="Filter by text" autocomplete="off"><select id="status" aria-label="Filter by status" autocomplete="off"><option value="">Any status</option>${options}</select><button id="clear" type="button" hidden>Show all</button><output id="shown"></output></search>
<div class="row head"><span>Job</span><span>Agent</span><span>Status</span><span class="axis"><span>0</span><span>${duration(span.end - span.start)}</span></span><span>Diff</span><span>Time</span><span>Cost</span></div>
<div id="jobs">`;
    return [head, ...rows, html`</div>`];
  }
}
