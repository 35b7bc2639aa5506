import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Places } from "../../driver/contract.ts";

const WIDE_SPACES = /[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g;

/** The file that a tool of Pi's means by `spelling` (as of 1.10.0). Throws for a file URL that is not valid. */
export function resolvePath(spelling: string, { cwd, home }: Places): string {
  const plain = spelling.replace(WIDE_SPACES, " ").replace(/^@/, "");
  if (plain.startsWith("file://")) return resolve(fileURLToPath(plain));
  return resolve(cwd, /^~(\/|$)/.test(plain) ? home + plain.slice(1) : plain);
}

/** When a file is missing, `read` tries the ways in which macOS would have spelt its name. */
export function fileToRead(path: string): string {
  const decomposed = path.normalize("NFD");
  const curly = [path, decomposed].map((one) => one.replaceAll("'", "\u2019"));
  return [path, path.replace(/ ([AP]M\.)/gi, "\u202F$1"), decomposed, ...curly].find(existsSync) ?? path;
}
