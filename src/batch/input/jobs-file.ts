import { resolve } from "node:path";
import { parseJson } from "../../files/read-json.ts";
import { invalidFile, readText } from "../../files/read-text.ts";
import { isObject, parseObject } from "../../support/json.ts";
import type { Words } from "../../support/problems.ts";
import { refuse } from "../../support/problems.ts";
import { realFolder } from "../../support/real-folder.ts";
import { fieldName, type Row } from "./fields.ts";
import { withHome } from "./read-job.ts";
import { MOST_TITLE_ROWS, readTable } from "./table.ts";

const MOST_MEGABYTES = 256;
const MOST_PROBLEMS = 20;

/** The first problems, and how many more there are. */
export function someOf(problems: readonly Words[]): Words[] {
  const more = problems.length - MOST_PROBLEMS;
  return more > 0 ? [...problems.slice(0, MOST_PROBLEMS), `…and ${more} more.`] : [...problems];
}

/** A list with no header, in which each line is a folder or a git URL. */
function plainList(text: string, path: string, wanted: readonly string[], from: string): Row[] | undefined {
  const lines = text.split(/\r\n?|\n/).map((line, index) => ({ at: `${path}:${index + 1}`, line: line.trim() }));
  const entries = lines.filter(({ line }) => line !== "" && !line.startsWith("#"));
  const isUrl = (line: string): boolean => /^(\w+:\/\/|[\w.-]+@[\w.-]+:)[^\s,;]+$/.test(line);
  const isPlace = (line: string): boolean => isUrl(line) || realFolder(resolve(from, withHome(line))) !== undefined;
  const isHeader = (line: string): boolean => line.split(/[,;\t"]/).some((cell) => wanted.includes(fieldName(cell)));
  const top = entries.slice(0, MOST_TITLE_ROWS).map(({ line }) => line);
  if (entries.length === 0) return [];
  if (top.some(isHeader) || !top.some(isPlace)) return undefined;
  return entries.map(({ at, line }) => ({ at, fields: isUrl(line) ? { repo: line } : { cwd: line } }));
}

/** Reads JSON Lines, a JSON array, CSV or a list of places. `wanted` names the fields by which a header is known. */
export function readJobsFile(
  path: string,
  wanted: readonly string[],
  from: string,
  warn: (message: string) => void,
): Row[] {
  if (/\.(xlsx?|ods|numbers)$/i.test(path)) throw invalidFile(path, " is a spreadsheet. Save it as CSV.");
  const text = readText(path, { mostMegabytes: MOST_MEGABYTES });
  const isJson = /\.(jsonl?|ndjson)$/i.test(path) || (!/\.[ct]sv$/i.test(path) && /^\s*[{[]/.test(text));
  if (!isJson) return plainList(text, path, wanted, from) ?? readTable(text, path, wanted, warn);
  const items = /^\s*\[/.test(text)
    ? (parseJson(text, path) as unknown[]).map((fields, index) => ({ at: `${path}: item ${index + 1}`, fields }))
    : text
        .split(/\r\n?|\n/)
        .flatMap((line, index) => (line.trim() ? { at: `${path}:${index + 1}`, fields: parseObject(line) } : []));
  const problems = items.flatMap(({ at, fields }) =>
    isObject(fields) ? [] : `${at} is not a JSON object. Write each job on one line.`,
  );
  refuse(someOf(problems), "invalid_file");
  return items as Row[];
}
