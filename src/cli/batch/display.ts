import { createLogUpdate } from "log-update";
import type { Batch, BatchEvent, BatchTotals } from "../../batch/index.ts";
import { duration } from "../../support/figures.ts";
import type { BatchFlags } from "../input/flags.ts";
import { inFlags } from "../input/in-flags.ts";
import { type Outputs, table } from "../terminal/output.ts";
import { brief, notice, shortPath } from "../terminal/wording.ts";
import { jobCells, totalsLine } from "./lines.ts";

const REDRAW_MS = 200;
const BAR_WIDTH = 20;

/** Shows a batch as it runs: a line on stdout for each job that ends, and at a terminal a live panel below. */
export class Display {
  readonly #outputs: Outputs;
  readonly #json: boolean;
  readonly #printed = new Set<string>();
  readonly #running = new Map<string, { agent: string; since: number; activity: string }>();
  readonly #startedAt = Date.now();
  #neededApproval = false;
  #totals: BatchTotals | undefined;
  #panel: { draw: ReturnType<typeof createLogUpdate>; timer: NodeJS.Timeout } | undefined;

  constructor(outputs: Outputs, json: boolean) {
    this.#outputs = outputs;
    this.#json = json;
  }

  say(text: string): void {
    this.#outputs.err.line(this.#outputs.err.paint(text));
  }

  show(event: BatchEvent, totals: BatchTotals): void {
    const { out, err } = this.#outputs;
    this.#totals = totals;
    switch (event.type) {
      case "started":
        if (totals.completed + totals.failed > 0) this.say(`Going on from an earlier run: ${totalsLine(totals)}`);
        return this.#open();
      case "job_started":
        return void this.#running.set(event.id, { agent: event.agent, since: Date.now(), activity: "starting" });
      case "job_activity":
        return void Object.assign(this.#running.get(event.id) ?? {}, { activity: event.activity });
      case "job_ended": {
        const { job } = event;
        this.#running.delete(job.id);
        this.#neededApproval ||= job.error?.code === "approval_needed";
        const isFinal = job.status !== "interrupted";
        if (isFinal) this.#printed.add(job.id);
        if (isFinal && this.#json) return out.json(job);
        const output = isFinal ? out : err;
        return output.line(jobCells(job, output).filter(Boolean).join("  "));
      }
      case "paused":
        return this.say(
          `The jobs of ${event.agent} wait for ${duration(Date.parse(event.until) - Date.now())}, until ${event.until}.`,
        );
      case "warning":
        return err.line(notice(event, err));
    }
  }

  close(): void {
    clearInterval(this.#panel?.timer);
    this.#panel?.draw.clear();
    this.#panel = undefined;
  }

  summarise(batch: Batch, flags: BatchFlags): void {
    const { out, err } = this.#outputs;
    if (this.#json) for (const job of batch.jobs()) if (!this.#printed.has(job.id)) out.json(job);
    if (batch.stoppedBy)
      err.line(`${err.paint(`stopped (${batch.stoppedBy.code}):`, "yellow")} ${err.paint(inFlags(batch.stoppedBy))}`);
    err.line(err.paint(totalsLine(batch), "bold"));
    const command = (words: string): string =>
      `reins batch ${words}${flags.state === undefined ? "" : ` --state ${shortPath(batch.state, process.cwd())}`}`;
    const goOn = batch.stoppedBy
      ? "Run the same command to go on."
      : `To run the other jobs, run the batch${flags.limit ? " without --limit" : " again"}.`;
    const advice = [
      batch.completed + batch.failed < batch.total && goOn,
      batch.failed > 0 &&
        `To see why jobs failed: ${command("status --failed")}\nTo run them again: ${command("retry")}`,
      this.#neededApproval &&
        "A retry keeps the permissions. To allow a call, run the original command with --allow RULE --retry-failed.",
      `For the answers and diffs: ${command("report")}`,
    ];
    if (!this.#json) err.line(err.paint(advice.filter(Boolean).join("\n"), "dim"));
  }

  #open(): void {
    const { out, err } = this.#outputs;
    if (!err.isAnimated) return;
    const draw = createLogUpdate(process.stderr, { showCursor: true });
    for (const output of [out, err]) if (output.isTerminal) output.beforeWrite = () => this.#panel?.draw.clear();
    this.#panel = { draw, timer: setInterval(() => draw(this.#lines().join("\n")), REDRAW_MS).unref() };
  }

  #lines(): string[] {
    const { err } = this.#outputs;
    const totals = this.#totals as BatchTotals;
    const done = totals.completed + totals.failed;
    const filled = Math.floor((done / totals.total) * BAR_WIDTH);
    const leftMs = ((Date.now() - this.#startedAt) / this.#printed.size) * (totals.total - done);
    const bar = err.paint("━".repeat(filled), "green") + err.paint("─".repeat(BAR_WIDTH - filled), "dim");
    const shown = [...this.#running].slice(0, Math.max(1, (process.stderr.rows || 24) - 4));
    const rows = shown.map(([id, { agent, since, activity }]) => [
      `${err.paint("●", "cyan")} ${err.paint(brief(id, 30))}`,
      err.paint(agent),
      duration(Date.now() - since),
      err.paint(brief(activity, err.width - 64), "dim"),
    ]);
    return [
      "",
      ...table(rows),
      `${bar} ${totalsLine(totals)}${Number.isFinite(leftMs) ? ` · about ${duration(leftMs)} left` : ""}`,
    ];
  }
}
