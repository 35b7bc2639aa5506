import { opendir } from "node:fs/promises";
import { isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { absolutePath, type Places } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";

/** A search through more entries than this is not checked, and so counts as reaching a denied file. */
const MOST_SEARCHED_ENTRIES = 500_000;

/** Where a path can end up. Some tools remove `..` before they touch the disk and some do not, so both count. */
export function destinations(path: string): string[] {
  return [...new Set([followLinks(path), followLinks(resolve(path))])];
}

/** Whether `path` is `folder` or lies below it, by whole segments. */
export function isInside(path: string, folder: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/**
 * Compiles the pattern of a path rule. In doubt an allowing pattern covers less and a denying one
 * more: it also covers what is inside a match, and a bare name or a leading `**` matches anywhere.
 */
export function pathMatcher(pattern: string, sense: "allow" | "deny", places: Places): (path: string) => boolean {
  const segments = pattern.replace(/(?<=.)\/+$/, "").split("/");
  const firstGlob = segments.findIndex((segment) => /[*?{]/.test(segment));
  const fixed = firstGlob < 0 ? segments : segments.slice(0, firstGlob);
  const base = resolve(absolutePath(fixed.join("/") || (fixed.length > 0 ? "/" : "."), places));
  // A link inside the checkout must not stretch what a relative pattern allows.
  const bases = sense === "deny" || !isInside(base, places.cwd) ? [base, followLinks(base)] : [base];
  // Brackets and parentheses are common in folder names, so they are literal.
  const escaped = (parts: string[]): string => parts.join("/").replace(/[[\]()!+@|]/g, "\\$&");
  const options = { dot: true, nocase: sense === "deny" && process.platform !== "linux" };
  const rest = firstGlob < 0 ? "**" : escaped(segments.slice(firstGlob));
  const below = picomatch(sense === "deny" ? [rest, `${rest}/**`] : rest, options);
  const floats = sense === "deny" && (segments[0] === "**" || (segments.length === 1 && !/^[~.]$/.test(pattern)));
  const anywhere = floats ? picomatch([`**/${escaped(segments)}`, `**/${escaped(segments)}/**`], options) : undefined;
  const slashed = (path: string): string => path.split(sep).join("/");
  const fold = (path: string): string => (options.nocase ? path.toLowerCase() : path);
  return (path) => {
    // The folders above the working directory are not the rule's business.
    const from = isInside(path, places.cwd) ? places.cwd : parse(path).root;
    if (anywhere?.(slashed(relative(from, path)))) return true;
    return bases.some((folder) => {
      if (!isInside(fold(path), fold(folder))) return false;
      const way = slashed(relative(fold(folder), fold(path)));
      return way === "" ? rest === "**" : below(way);
    });
  };
}

/** The first path below `folder` that `matches`. Links are not followed, as searches do not follow them. */
export async function findBelow(folder: string, matches: (path: string) => boolean): Promise<string | undefined> {
  const folders = [folder];
  let seen = 0;
  for (const current of folders) {
    const entries = await opendir(current, { bufferSize: 1024 }).catch(() => []);
    for await (const entry of entries) {
      const path = join(current, entry.name);
      if (matches(path)) return path;
      if (++seen > MOST_SEARCHED_ENTRIES) throw new Error(`${folder} is too large to check against the read rules`);
      if (entry.isDirectory()) folders.push(path);
    }
  }
  return undefined;
}

// Writing any of these makes code run later, or changes what a later session is allowed to do.
const SETTINGS =
  /(^|\/)(\.(git|claude|codex|gemini|pi|opencode|copilot|cursor|agents|reins|claudestream)|\.(mcp|claude)\.json|opencode\.jsonc?|\.github\/(hooks|copilot|extensions|(lsp|mcp)\.json))(\/|$)/i;

/** Whether a path inside `cwd` belongs to git or to the settings of any agent. */
export function isSettings(path: string, cwd: string): boolean {
  return SETTINGS.test(relative(cwd, path).split(sep).join("/"));
}
