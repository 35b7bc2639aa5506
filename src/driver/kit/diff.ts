import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff/lib/patch/create.js";

// Comparing two unrelated texts takes quadratic time. Past this many changed lines the diff is one replacement.
const MOST_CHANGED_LINES = 1000;

/** Puts the file header on hunks that begin with `@@`. A header that the agent wrote is replaced. */
export function withHeader(path: string, diff: string): string {
  const start = diff.search(/^@@/m);
  const hunks = start < 0 ? "" : diff.slice(start).replace(/\n*$/, "\n");
  return `--- ${path}\n+++ ${path}\n${hunks}`;
}

/** A unified diff between two texts. A new file has the empty text before, a deleted one after. */
export function unifiedDiff(path: string, before: string, after: string): string {
  const options = { context: 3, maxEditLength: MOST_CHANGED_LINES, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch("", "", before, after, undefined, undefined, options);
  return withHeader(path, patch ?? replacement(before, after));
}

function replacement(before: string, after: string): string {
  const side = (text: string, sign: string): { range: string; body: string } => {
    const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
    const unended = lines.length > 0 && !text.endsWith("\n") ? "\\ No newline at end of file\n" : "";
    const body = lines.map((line) => `${sign}${line}\n`).join("") + unended;
    return { range: `${sign}${Math.min(1, lines.length)},${lines.length}`, body };
  };
  const [old, fresh] = [side(before, "-"), side(after, "+")];
  return `@@ ${old.range} ${fresh.range} @@\n${old.body}${fresh.body}`;
}
