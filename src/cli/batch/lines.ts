import type { BatchTotals, JobRecord } from "../../batch/index.ts";
import { dollars, duration } from "../../support/figures.ts";
import { inFlags } from "../input/in-flags.ts";
import type { Output, Style } from "../terminal/output.ts";
import { brief } from "../terminal/wording.ts";

const MARKS: Record<JobRecord["status"], [string, Style]> = {
  completed: ["✓", "green"],
  failed: ["✗", "red"],
  interrupted: ["!", "yellow"],
  running: ["●", "cyan"],
  pending: ["·", "dim"],
};

/** The cells of a job's line. */
export function jobCells(
  { id, status, agent = "", attempts, durationMs, costUsd, error, result, branch, diff, diffstat }: JobRecord,
  output: Output,
): string[] {
  const [mark, style] = MARKS[status];
  const outcome = error
    ? `${error.code}: ${inFlags(error)}`
    : diff
      ? `${branch}${diffstat ? `  ${diffstatOf(diffstat)}` : ""}`
      : result?.text;
  return [
    output.paint(`${mark} ${status}`, style),
    output.paint(brief(id, 60), "bold"),
    output.paint(agent),
    attempts.length > 0 ? duration(durationMs) : "",
    costUsd === undefined ? "" : dollars(costUsd),
    output.paint(brief(outcome ?? "", 160), "dim"),
  ];
}

export function totalsLine({ total, completed, failed, running, costUsd }: BatchTotals): string {
  const waiting = total - completed - failed - running;
  const counts = Object.entries({ running, failed, "to do": waiting }).flatMap(([label, count]) =>
    count > 0 ? `${count} ${label}` : [],
  );
  return [`${completed} of ${total} done`, ...counts, dollars(costUsd)].join(" · ");
}

export const indented = (text: string, output: Output): string =>
  output.paint(text.trimEnd()).replace(/^(?=.)/gm, "  ");

export function diffstatOf({ files, insertions, deletions }: NonNullable<JobRecord["diffstat"]>): string {
  return `${files === 1 ? "1 file" : `${files} files`} +${insertions} -${deletions}`;
}
