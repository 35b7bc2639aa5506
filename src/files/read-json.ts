import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { invalidFile, readText } from "./read-text.ts";

/** Reads a UTF-8 JSON file that a person wrote. Comments and trailing commas are accepted. Throws `invalid_file`. */
export function readJsonFile(path: string): unknown {
  return parseJson(readText(path), path);
}

export function parseJson(text: string, path: string, allowEmptyContent = false): unknown {
  const errors: ParseError[] = [];
  let value: unknown;
  try {
    value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent });
  } catch (error) {
    throw invalidFile(path, " cannot be read: it is nested too deeply.", error);
  }
  const [error] = errors;
  if (error === undefined) return value;
  // The text itself is not quoted, since a settings file can hold secrets.
  const before = text.slice(0, error.offset).split("\n");
  const problem = printParseErrorCode(error.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw invalidFile(path, `:${before.length}:${(before.at(-1)?.length ?? 0) + 1} is not valid JSON: ${problem}.`);
}
