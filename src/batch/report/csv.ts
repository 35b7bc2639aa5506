import type { Batch, JobRecord } from "../../core/entries/batch.ts";
import { plainText } from "./control-characters.ts";
import { agentOf, clipped } from "./words.ts";

/** Excel takes 32,767. */
const MOST_CELL_CHARACTERS = 32_000;

/** What a formula starts with, also in full width. */
const SIGN = "[=+\\-@＝＋－＠]";
const AT_START = new RegExp(`^(?=[\\s"]*${SIGN})`);
/** Where the list separator is not a comma, a spreadsheet ignores our quotes, and starts a cell after these. */
const AFTER_SEPARATOR = new RegExp(`([;\\t\\n])(?="*${SIGN})`, "g");

const COLUMNS: Readonly<Record<string, (job: JobRecord) => string | number | undefined>> = {
  id: ({ id }) => id,
  job: ({ id, comparison }) => comparison?.job ?? id,
  agent: agentOf,
  model: ({ result }) => result?.model,
  status: ({ status }) => status,
  attempts: ({ attempts }) => attempts.length,
  started_at: ({ attempts }) => attempts[0]?.startedAt,
  duration_ms: ({ durationMs }) => durationMs,
  cost_usd: ({ costUsd }) => costUsd,
  files: ({ diffstat }) => diffstat?.files,
  insertions: ({ diffstat }) => diffstat?.insertions,
  deletions: ({ diffstat }) => diffstat?.deletions,
  repo: ({ repo }) => repo,
  branch: ({ branch }) => branch,
  pull_request: ({ pullRequest }) => pullRequest,
  error_code: ({ error }) => error?.code,
  error: ({ error }) => error?.message,
  warnings: ({ warnings }) => warnings?.join("\n"),
  prompt: ({ prompt }) => prompt,
  answer: ({ result }) => result?.text,
  output: ({ result }) => JSON.stringify(result?.output),
};

function cell(value: string | number | undefined): string {
  if (typeof value !== "string") return String(value ?? "");
  const plain = plainText(clipped(value, MOST_CELL_CHARACTERS));
  const inert = plain.replace(AT_START, "'").replace(AFTER_SEPARATOR, "$1 ");
  return `"${clipped(inert, MOST_CELL_CHARACTERS).replaceAll('"', '""')}"`;
}

/**
 * A batch as CSV for a spreadsheet: the header, and then one job at a time, each with its line end.
 * `writeFile` of `node:fs/promises` takes the result as it is. No cell becomes a formula.
 */
export function* batchCsvLines(batch: Batch): Iterable<string> {
  // Without the byte-order mark, Excel does not read UTF-8.
  yield `\ufeff${Object.keys(COLUMNS).join(",")}\r\n`;
  const readers = Object.values(COLUMNS);
  for (const job of batch.jobs()) yield `${readers.map((read) => cell(read(job))).join(",")}\r\n`;
}
