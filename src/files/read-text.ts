import { readFileSync, statSync } from "node:fs";
import { ReinsError } from "../core/errors.ts";
import { messageOf } from "../support/errors.ts";
import type { Words } from "../support/problems.ts";
import { joined } from "../support/problems.ts";

export function invalidFile(path: string, problem: Words, cause?: unknown): ReinsError {
  return new ReinsError("invalid_file", joined(path, problem), { cause });
}

/** Reads a UTF-8 file, without its byte-order mark unless that is to be kept. Throws `invalid_file`. */
export function readText(path: string, { mostMegabytes = 16, keepMark = false } = {}): string {
  try {
    if (statSync(path).size > mostMegabytes * 2 ** 20) throw new Error(`it is larger than ${mostMegabytes} MB`);
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: keepMark }).decode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") throw invalidFile(path, " does not exist. Check the path.", error);
    if (code === "ERR_ENCODING_INVALID_ENCODED_DATA")
      throw invalidFile(path, " is not UTF-8 text. Save it as UTF-8.", error);
    throw invalidFile(path, ` cannot be read: ${messageOf(error)}.`, error);
  }
}

/** A file's text for a diff, if it can be read and has up to 16 MB. */
export function textToCompare(path: string): string | undefined {
  try {
    const file = statSync(path);
    return file.isFile() && file.size <= 16 * 2 ** 20 ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}
