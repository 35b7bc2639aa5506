import { basename } from "node:path";
import { dollars, duration } from "../support/figures.ts";
import type { Batch, JobRecord } from "./api.ts";
import { type Html, html } from "./report/html.ts";
import { STYLE } from "./report-style.ts";

const DIFF_LINES: Readonly<Record<string, string>> = { "+": "added", "-": "removed", "@": "hunk" };

const costOf = (jobs: readonly JobRecord[]): string =>
  jobs.some(({ costUsd }) => costUsd !== undefined)
    ? dollars(jobs.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0))
    : "–";
const countOf = (jobs: readonly JobRecord[], wanted: string): number =>
  jobs.filter(({ status }) => status === wanted).length;

function agentRow(agent: string, jobs: readonly JobRecord[]): Html {
  const timeMs = jobs.reduce((sum, { durationMs }) => sum + durationMs, 0);
  const cells = [
    agent,
    jobs.length,
    countOf(jobs, "completed"),
    countOf(jobs, "failed"),
    duration(timeMs),
    duration(timeMs / jobs.length),
    costOf(jobs),
  ];
  return html`<tr>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
}

function jobRow(job: JobRecord, share: (time: string) => number): Html {
  const { id, agent, status, attempts, result, error, diff, branch, sessionId } = job;
  const bars = attempts.map(({ startedAt, endedAt }, index) => {
    const [left, width] = [share(startedAt), share(endedAt) - share(startedAt)];
    return html`<i class="${index < attempts.length - 1 ? "interrupted" : status}" style="left:${left.toFixed(2)}%;width:${width.toFixed(2)}%"></i>`;
  });
  const part = (title: string, content: unknown): Html | false =>
    Boolean(content) && html`<small>${title}</small><pre>${content}</pre>`;
  const painted = diff?.split(/(?<=\n)/).map((line) => {
    const kind = /^(\+\+\+|---) /.test(line) ? undefined : DIFF_LINES[line[0] ?? ""];
    return kind ? html`<span class="tone ${kind}">${line}</span>` : line;
  });
  const facts = [
    id,
    result?.model,
    `${attempts.length} ${attempts.length === 1 ? "attempt" : "attempts"}`,
    branch && `branch ${branch}`,
    sessionId && `session ${sessionId}`,
  ];
  return html`<details><summary class="row"><span>${id}</span><span>${agent}</span><span class="tone ${status}">${status}</span><span class="track">${bars}</span><span>${attempts.length > 0 && duration(job.durationMs)}</span><span>${costOf([job])}</span></summary>
<div><p><small>${facts.filter(Boolean).join(" · ")}</small></p>${part(`Error: ${error?.code}`, error?.message)}${part("Answer", result?.text)}${part("Diff", diff && painted)}</div></details>
`;
}

/** One self-contained HTML page: totals, a timeline, time and cost by agent and job, and each answer and diff. */
export function batchReport(batch: Batch): string {
  const startOf = ({ attempts }: JobRecord): string => attempts[0]?.startedAt ?? "never";
  const jobs = [...batch.jobs()].sort((a, b) => Number(startOf(a) > startOf(b)) - Number(startOf(a) < startOf(b)));
  const times = jobs.flatMap(({ attempts }) => attempts.flatMap(Object.values)).sort();
  const [first, last] = [Date.parse(times[0]) || 0, Date.parse(times.at(-1)) || 0];
  const share = (time: string): number => ((Date.parse(time) - first) / (last - first || 1)) * 100;
  const { total, completed, failed, stoppedBy } = batch;
  const totals = [
    ["Jobs", total],
    ["Completed", completed, "tone completed"],
    ["Failed", failed, failed > 0 && "tone failed"],
    ["Not finished", total - completed - failed],
    ["Time", duration(last - first)],
    ["Cost", costOf(jobs)],
  ];
  const agents = [...new Set(jobs.flatMap(({ agent }) => agent ?? []))];
  const name = basename(batch.state);
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Batch ${name}</title>
${STYLE}
<h1>Batch ${name}</h1>
<small>${times[0] && `Began ${times[0].slice(0, 16).replace("T", " ")} UTC. `}Costs are at list prices.</small>
${stoppedBy && html`<p class="tone interrupted">Stopped: ${stoppedBy.message}</p>`}
<dl>${totals.map(([label, value, tone]) => html`<div><dt>${label}</dt><dd class="${tone}">${value}</dd></div>`)}</dl>
<h2>Agents</h2>
<table><tr>${["Agent", "Jobs", "Completed", "Failed", "Time", "Time a job", "Cost"].map((title) => html`<th>${title}</th>`)}</tr>
${agents.map((agent) =>
  agentRow(
    agent,
    jobs.filter((job) => job.agent === agent),
  ),
)}</table>
<h2>Jobs and timeline</h2>
<div class="row"><small>Job</small><small>Agent</small><small>Status</small><small class="axis"><span>0</span><span>${duration(last - first)}</span></small><small>Time</small><small>Cost</small></div>
${jobs.map((job) => jobRow(job, share))}</html>
`.text;
}
