import { createHash } from "node:crypto";
import { basename } from "node:path";
import type { Batch } from "../../core/entries/batch.ts";
import { duration } from "../../support/figures.ts";
import { Agents, Tally } from "./agents.ts";
import { Causes } from "./causes.ts";
import { plainText } from "./control-characters.ts";
import { Html, html } from "./html.ts";
import { JobList, type Span } from "./job-list.ts";
import { SCRIPT } from "./script.ts";
import { STYLE } from "./style.ts";
import { clipped, cost, figure } from "./words.ts";

const hashOf = (source: string): string => `'sha256-${createHash("sha256").update(source).digest("base64")}'`;

function totals({ jobs, counts: { completed, failed }, costUsd }: Tally, { start, end }: Span): Html {
  const cards = [
    ["Jobs", figure(jobs)],
    ["Completed", figure(completed), completed > 0 && "completed"],
    ["Failed", figure(failed), failed > 0 && "failed"],
    ["Not finished", figure(jobs - completed - failed)],
    ["Time", duration(end - start)],
    ["Cost", cost(costUsd)],
  ];
  return html`<dl id="totals">${cards.map(([label, value, tone]) => html`<div><dt>${label}</dt><dd class="${tone}">${value}</dd></div>`)}</dl>`;
}

/**
 * Renders a batch as one self-contained HTML page: totals, failures by cause, a comparison of the agents, and each
 * job's prompt, answer and diff. The page has a size limit, and marks what was cut.
 */
export function batchReport(batch: Batch): string {
  const [all, agents, causes, list] = [new Tally(), new Agents(), new Causes(), new JobList(batch)];
  let [start, end] = [Infinity, 0];
  for (const job of batch.jobs()) {
    const { id, status, error, comparison, attempts } = job;
    const anchor = list.reserve(job);
    const cause =
      status === "failed" && error ? causes.add(error, { id, name: comparison?.job ?? id, anchor }) : undefined;
    all.add(job);
    agents.add(job, anchor);
    if (anchor !== undefined) list.add(job, anchor, cause);
    for (const { startedAt, endedAt } of attempts)
      [start, end] = [Math.min(start, Date.parse(startedAt)), Math.max(end, Date.parse(endedAt))];
  }
  const span = end > 0 ? { start, end } : { start: 0, end: 0 };
  const began = end > 0 && `Began ${new Date(start).toISOString().slice(0, 16).replace("T", " ")} UTC. `;
  const policy = `default-src 'none'; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}; base-uri 'none'; form-action 'none'`;
  const name = basename(batch.state);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Html(policy)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Batch ${name}</title>
<style>${new Html(STYLE)}</style>
<h1>Batch ${name}</h1>
<small>${began}Costs are at list prices.</small>
${batch.stoppedBy && html`<p class="interrupted">Stopped: ${plainText(clipped(batch.stoppedBy.message, 2000))}</p>`}
${totals(all, span)}
${causes.list()}
${agents.totals()}
${agents.comparison()}
${list.section(span, all.counts)}
<script>${new Html(SCRIPT)}</script>
</html>
`.text;
}
