import { parse, TomlError } from "smol-toml";
import type { JsonObject } from "../support/json.ts";
import { isTooDeep, TOO_DEEP } from "./nesting.ts";
import { invalidFile } from "./read-text.ts";

/** Parses TOML, whose line ends inside a text read the same however the file was saved. Throws `invalid_file`. */
export function parseToml(text: string, path: string): JsonObject {
  try {
    const table = parse(text.replace(/\r\n?/g, "\n"), { integersAsBigInt: "asNeeded" });
    if (isTooDeep(table)) throw invalidFile(path, ` ${TOO_DEEP}`);
    return table;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of its message quotes the file, which can hold secrets.
    const problem = error.message.replace(/^Invalid TOML document: |\n[\s\S]*/g, "");
    throw invalidFile(path, `:${error.line}:${error.column} is not valid TOML: ${problem}.`);
  }
}
