import { readdirSync } from "node:fs";
import type { Places } from "../../driver/tool-table.ts";
import { ANY_CHARACTER, ANY_TEXT, type ShellWord } from "../shell-line.ts";

const MOST_MATCHES = 10_000;

/** The arguments that the program would get, or nothing when they cannot be known. */
export function expandWords(words: readonly ShellWord[], places: Places): string[] | undefined {
  const args: string[] = [];
  for (const { value, dynamic, glob, tilde } of words) {
    const atHome = (text: string): string => (tilde ? places.home + text.slice(1) : text);
    const matches = glob === undefined ? [] : expandGlob(atHome(glob), places.cwd);
    // A file named like a flag would be taken for one.
    if (dynamic || matches === undefined || matches.some((match) => match.startsWith("-"))) return undefined;
    args.push(...(matches.length > 0 ? matches : [atHome(value)]));
    if (args.length > MOST_MATCHES) return undefined;
  }
  return args;
}

function expandGlob(glob: string, cwd: string): string[] | undefined {
  // `**` recurses in some shells and not in others. The cap keeps the regular expression quick.
  if (glob.includes(ANY_TEXT + ANY_TEXT) || glob.split(ANY_TEXT).length > 5) return undefined;
  let matches = [""];
  for (const [index, segment] of glob.split("/").entries()) {
    const prefixes = matches.map((match) => (index === 0 ? "" : `${match}/`));
    const source = segment.replace(/[^\w\u{E000}\u{E001}]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);
    // One character is up to four bytes to a shell in the C locale, so a stand-in may match less than one.
    const pattern = new RegExp(`^${source.replaceAll(ANY_TEXT, ".*").replaceAll(ANY_CHARACTER, ".?")}$`, "su");
    const fits = (name: string): boolean => pattern.test(name) && (!name.startsWith(".") || segment.startsWith("."));
    const wild = segment.includes(ANY_TEXT) || segment.includes(ANY_CHARACTER);
    matches = prefixes.flatMap((prefix) => {
      const names = wild
        ? ["..", ...namesIn(prefix.startsWith("/") ? prefix : `${cwd}/${prefix}`)].filter(fits)
        : [segment];
      return names.map((name) => prefix + name);
    });
    if (matches.length > MOST_MATCHES) return undefined;
  }
  return matches;
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder).sort();
  } catch {
    return [];
  }
}
