import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { batchCsvLines, batchReport, readBatch } from "../../batch/index.ts";
import { ReinsError } from "../../index.ts";
import { EXIT } from "../exit-codes.ts";
import type { BatchFlags } from "../input/flags.ts";
import { report } from "../report.ts";

export function writeReport(flags: BatchFlags): Promise<number> {
  return report(flags, async ({ out }) => {
    const batch = await readBatch(flags.state);
    const path = flags.output ?? join(batch.state, "report.html");
    const content = /\.csv$/i.test(path) ? batchCsvLines(batch) : batchReport(batch);
    try {
      await writeFile(path, content);
    } catch (cause) {
      throw new ReinsError("invalid_file", `${path} cannot be written: ${(cause as Error).message}.`, { cause });
    }
    out.line(out.paint(path));
    return EXIT.completed;
  });
}
