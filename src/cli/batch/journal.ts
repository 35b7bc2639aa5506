import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { batchReport, readBatch } from "../../batch/index.ts";
import { ReinsError } from "../../index.ts";
import { EXIT } from "../exit-codes.ts";
import type { BatchFlags } from "../input/flags.ts";
import { inFlags } from "../in-flags.ts";
import { table } from "../terminal/output.ts";
import { report } from "../report.ts";
import { jobCells, totalsLine } from "./lines.ts";

export function status(flags: BatchFlags): Promise<number> {
  return report(flags, async ({ out }) => {
    const batch = await readBatch(flags.state);
    if (flags.json) {
      for (const job of batch.jobs()) out.json(job);
      return EXIT.completed;
    }
    for (const line of table(Array.from(batch.jobs(), (job) => jobCells(job, out)))) out.line(line);
    if (batch.stoppedBy) out.line(out.paint(`Stopped: ${inFlags(batch.stoppedBy.message)}`, "yellow"));
    out.line(out.paint(totalsLine(batch), "bold"));
    return EXIT.completed;
  });
}

export function writeReport(flags: BatchFlags): Promise<number> {
  return report(flags, async ({ out }) => {
    const batch = await readBatch(flags.state);
    const [path, page] = [flags.output ?? join(batch.state, "report.html"), batchReport(batch)];
    try {
      writeFileSync(path, page);
    } catch (cause) {
      throw new ReinsError("invalid_file", `${path} cannot be written: ${(cause as Error).message}.`, { cause });
    }
    out.line(out.paint(path));
    return EXIT.completed;
  });
}
