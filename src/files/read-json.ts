import { readFileSync, statSync } from "node:fs";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { messageOf, ReinsError } from "../core/errors.ts";

const MOST_BYTES = 16 * 1024 * 1024;

/** Reads a UTF-8 JSON file that a person wrote. Comments and trailing commas are accepted. Throws `invalid_file`. */
export function readJsonFile(path: string): unknown {
  const invalid = (problem: string, cause?: unknown): ReinsError =>
    new ReinsError("invalid_file", `${path}${problem}`, { cause });
  const errors: ParseError[] = [];
  let text: string;
  let value: unknown;
  try {
    if (statSync(path).size > MOST_BYTES) throw new Error(`it is larger than ${MOST_BYTES / 2 ** 20} MB`);
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
    value = parse(text, errors, { allowTrailingComma: true });
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw invalid(" does not exist. Check the path.", error);
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") throw invalid(" is not UTF-8 text. Save it as UTF-8.", error);
    throw invalid(
      ` cannot be read: ${error instanceof RangeError ? "it is nested too deeply" : messageOf(error)}.`,
      error,
    );
  }
  const [error] = errors;
  if (error === undefined) return value;
  // The text itself is not quoted, since a settings file can hold secrets.
  const before = text.slice(0, error.offset).split("\n");
  const problem = printParseErrorCode(error.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw invalid(`:${before.length}:${(before.at(-1)?.length ?? 0) + 1} is not valid JSON: ${problem}.`);
}
