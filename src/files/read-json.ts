import { type ParseError, parse, printParseErrorCode } from "../vendored/jsonc-parser.ts";
import { isTooDeep, TOO_DEEP } from "./nesting.ts";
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
    throw invalidFile(path, ` ${TOO_DEEP}`, error);
  }
  if (isTooDeep(value)) throw invalidFile(path, ` ${TOO_DEEP}`);
  const [error] = errors;
  if (error === undefined) return value;
  // The text itself is not quoted, since a settings file can hold secrets.
  const before = text.slice(0, error.offset).split(/\r\n?|\n/);
  const problem = printParseErrorCode(error.error)
    .replace(/\B[A-Z]/g, " $&")
    .toLowerCase();
  throw invalidFile(path, `:${before.length}:${(before.at(-1)?.length ?? 0) + 1} is not valid JSON: ${problem}.`);
}
