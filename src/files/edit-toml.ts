// Edits of one entry of a TOML file, which leave every other line as it is.
import { parse, stringify } from "smol-toml";
import { type JsonObject, lookUp, obj } from "../support/json.ts";

interface Statement {
  /** Whole lines. */
  text: string;
  isHeader: boolean;
  /** Whether it is a part of the entry. A comment or a blank line is neither that nor a part of anything else. */
  isOwned: boolean | undefined;
}

function parsed(text: string): JsonObject | undefined {
  try {
    return parse(text, { integersAsBigInt: "asNeeded" });
  } catch {
    return undefined;
  }
}

/** Cuts valid TOML into statements. A value that spans lines is whole as soon as it parses by itself. */
function statements(text: string, path: readonly string[]): Statement[] {
  const found: Statement[] = [];
  let [pending, header] = ["", ""];
  for (const line of text.split(/(?<=\n)/)) {
    pending += line;
    const alone = parsed(pending);
    if (alone === undefined) continue;
    const isHeader = /^\s*\[/.test(pending);
    const whole = isHeader ? alone : parsed(header + pending);
    if (isHeader) header = pending;
    const entry = path.reduce<unknown>((table, key) => lookUp(obj(table), key), whole);
    found.push({ text: pending, isHeader, isOwned: Object.keys(alone).length === 0 ? undefined : entry !== undefined });
    pending = "";
  }
  return found;
}

/** The text with the entry's lines gone, and `block` in the place of its first table. */
function without(text: string, path: readonly string[], block?: string): { text: string; placed: boolean } {
  const kept: string[] = [];
  let between: string[] = [];
  let [inEntry, placed] = [false, false];
  for (const { text: lines, isHeader, isOwned } of statements(text, path)) {
    if (isOwned === undefined) {
      between.push(lines);
      continue;
    }
    const replaces: boolean = isOwned && isHeader && block !== undefined && !placed;
    // The blank line that sets a table off goes with it, and so do the comments among its keys.
    if (isOwned && isHeader && !replaces && between.at(-1)?.trim() === "") between.pop();
    if (!(isOwned && inEntry)) kept.push(...between);
    if (!isOwned || replaces) kept.push(replaces ? `${block}` : lines);
    [between, inEntry, placed] = [[], isOwned, placed || replaces];
  }
  const rest = [...kept, ...between].join("");
  return { text: text.endsWith("\n") ? rest : rest.replace(/\r?\n$/, ""), placed };
}

export function setTomlEntry(text: string, table: string, name: string, value: JsonObject): string {
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";
  const block = stringify({ [table]: { [name]: value } })
    .trim()
    .replaceAll("\n", lineEnd);
  const rest = without(text, [table, name], block + lineEnd);
  if (rest.placed) return rest.text;
  if (rest.text === "") return block + lineEnd;
  return rest.text.endsWith("\n") ? rest.text + lineEnd + block + lineEnd : rest.text + lineEnd + lineEnd + block;
}

export function removeTomlEntry(text: string, table: string, name: string): string {
  return without(text, [table, name]).text;
}
