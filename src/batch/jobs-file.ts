import { problemsError } from "../core/errors.ts";
import { isObject, parseObject } from "../support/json.ts";
import { parseJson } from "../files/read-json.ts";
import { invalidFile, readText } from "../files/read-text.ts";
import type { Row } from "./input/fields.ts";
import { readTable } from "./input/table.ts";

const MOST_MEGABYTES = 256;
const MOST_PROBLEMS = 20;

/** The first problems, and how many more there are. */
export function someOf(problems: readonly string[]): string[] {
  const more = problems.length - MOST_PROBLEMS;
  return more > 0 ? [...problems.slice(0, MOST_PROBLEMS), `…and ${more} more.`] : [...problems];
}

/** Reads JSON Lines, a JSON array or CSV. `wanted` names the fields by which a header is known. */
export function readJobsFile(path: string, wanted: readonly string[], warn: (message: string) => void): Row[] {
  if (/\.(xlsx?|ods|numbers)$/i.test(path)) throw invalidFile(path, " is a spreadsheet. Save it as CSV.");
  const text = readText(path, { mostMegabytes: MOST_MEGABYTES });
  const isJson = /\.(jsonl?|ndjson)$/i.test(path) || (!/\.[ct]sv$/i.test(path) && /^\s*[{[]/.test(text));
  if (!isJson) return readTable(text, path, wanted, warn);
  const items = /^\s*\[/.test(text)
    ? (parseJson(text, path) as unknown[]).map((fields, index) => ({ at: `${path}: item ${index + 1}`, fields }))
    : text
        .split("\n")
        .flatMap((line, index) => (line.trim() ? { at: `${path}:${index + 1}`, fields: parseObject(line) } : []));
  const problems = items.flatMap(({ at, fields }) =>
    isObject(fields) ? [] : `${at} is not a JSON object. Write each job on one line.`,
  );
  if (problems.length > 0) throw problemsError("invalid_file", someOf(problems));
  return items as Row[];
}
