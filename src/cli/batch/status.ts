import { listBatches, readBatch } from "../../batch/index.ts";
import { EXIT } from "../exit-codes.ts";
import type { BatchFlags } from "../input/flags.ts";
import { inFlags } from "../input/in-flags.ts";
import { report } from "../report.ts";
import { table } from "../terminal/output.ts";
import { showNotice } from "../terminal/views.ts";
import { minuteOf, shortPath } from "../terminal/wording.ts";
import { indented, jobCells, totalsLine } from "./lines.ts";

export function status(flags: BatchFlags & { failed?: boolean }): Promise<number> {
  return report(flags, async (outputs) => {
    const { out } = outputs;
    const batch = await readBatch(flags.state);
    const rows: string[][] = [];
    const warnings: string[] = [];
    for (const job of batch.jobs()) {
      if (flags.failed && job.status !== "failed") continue;
      for (const message of job.warnings ?? []) warnings.push(`${job.id}: ${message}`);
      if (flags.json) out.json(job);
      else if (!flags.failed) rows.push(jobCells(job, out));
      else {
        out.line(`${out.paint("✗", "red")} ${out.paint(job.id, "bold")}  ${out.paint(job.error?.code ?? "", "red")}`);
        out.line(indented(job.error ? inFlags(job.error) : "", out));
      }
      await out.drained();
    }
    if (flags.json) return EXIT.completed;
    for (const line of table(rows)) out.line(line);
    for (const message of warnings) showNotice(outputs, { type: "warning", message });
    if (batch.stoppedBy) out.line(out.paint(`Stopped: ${inFlags(batch.stoppedBy)}`, "yellow"));
    out.line(out.paint(totalsLine(batch), "bold"));
    return EXIT.completed;
  });
}

export function list(flags: BatchFlags): Promise<number> {
  return report(flags, async (outputs) => {
    const { out, err } = outputs;
    const onWarning = (message: string): void => showNotice(outputs, { type: "warning", message });
    const batches = flags.state === undefined ? await listBatches({ onWarning }) : [await readBatch(flags.state)];
    const rows = batches.map((batch) => [
      out.paint(batch.updatedAt ? minuteOf(batch.updatedAt) : "", "dim"),
      out.paint(shortPath(batch.state, process.cwd()), "bold"),
      totalsLine(batch),
    ]);
    if (flags.json) for (const batch of batches) out.json(batch);
    else if (batches.length === 0) err.line("There are no batches under .reins/batches.");
    else for (const line of table(rows)) out.line(line);
    return EXIT.completed;
  });
}
