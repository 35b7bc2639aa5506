import { CsvError, parse } from "csv-parse/sync";
import { invalidFile } from "../../files/read-text.ts";
import { fieldName, type Row } from "./fields.ts";

const DELIMITERS = [",", ";", "\t"];
/** How far down the header may be. */
export const MOST_TITLE_ROWS = 10;

interface Line {
  number: number;
  cells: string[];
}

const filled = ({ cells }: Line): number => cells.filter(Boolean).length;

function cut(text: string, delimiter: string): Line[] {
  const lines: Line[] = [];
  let ended = 0;
  parse(text, {
    delimiter,
    record_delimiter: ["\n", "\r"],
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    on_record(cells: string[], { lines: last }) {
      lines.push({ number: ended + 1, cells: cells.map((cell) => cell.trim()) });
      ended = last;
      return null;
    },
  });
  return lines.filter((line) => filled(line) > 0);
}

/** Reads CSV as spreadsheets save it. The header is the row, under any delimiter, that names the most of `wanted`. */
export function readTable(
  saved: string,
  path: string,
  wanted: readonly string[],
  warn: (message: string) => void,
): Row[] {
  const [, stated] = /^sep=(.)[\r\n]/i.exec(saved) ?? [];
  const text = (stated ? saved.replace(/^.*/, "") : saved).replaceAll("\r\n", "\n");
  let best: { lines: Line[]; header: Line; score: number } | undefined;
  let broken: CsvError | undefined;
  for (const delimiter of stated ? [stated] : DELIMITERS) {
    try {
      const lines = cut(text, delimiter);
      for (const header of lines.slice(0, MOST_TITLE_ROWS)) {
        const named = new Set(header.cells.map(fieldName).filter((name) => wanted.includes(name))).size;
        // Of two rows that name as much, a title is the narrower.
        const score = named + 1 - 1 / filled(header);
        if (named > 0 && score > (best?.score ?? 0)) best = { lines, header, score };
      }
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      broken ??= error;
    }
  }
  if (best === undefined) {
    if (broken)
      throw invalidFile(path, " is not valid CSV: a quoted cell is never closed. Write a quote inside one twice.");
    throw invalidFile(path, ` has no header row. Its first row must name the columns, such as: ${wanted.join(", ")}.`);
  }

  const { lines, header } = best;
  const names = header.cells.map(fieldName);
  const twice = names.find((name, index) => name !== "" && names.indexOf(name) !== index);
  if (twice !== undefined) throw invalidFile(path, `:${header.number} has two columns called "${twice}". Rename one.`);
  const start = lines.indexOf(header);
  for (const line of lines.slice(0, start)) {
    if (filled(line) > 1 && filled(line) >= filled(header))
      throw invalidFile(
        path,
        `:${line.number} may be a job or a title, since the header is on line ${header.number}. Move or remove it.`,
      );
    warn(`${path}:${line.number} is above the header, and is skipped.`);
  }
  return lines.slice(start + 1).map(({ number, cells }) => {
    if (cells.slice(names.length).some(Boolean))
      throw invalidFile(
        path,
        `:${number} has more cells than the header. Put a cell that holds the delimiter in double quotes.`,
      );
    if (names.every((name, index) => name === fieldName(cells[index] ?? "")))
      throw invalidFile(path, `:${number} repeats the header. Remove it.`);
    return {
      at: `${path}:${number}`,
      fields: Object.fromEntries(names.flatMap((name, index) => (name ? [[name, cells[index]]] : []))),
    };
  });
}
