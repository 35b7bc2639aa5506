import { parse, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { absolutePath, type Places } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { isInside, rootsOf, wayFrom } from "./paths.ts";

/** The pattern of a path rule. The paths that it is given are absolute, and hold no `..`. */
export interface PathPattern {
  matches(path: string): boolean;
  /** Whether anything below a folder could match, so that a search for matches must enter it. */
  mayMatchBelow(folder: string): boolean;
  /** Where its fixed part leads. */
  bases: string[];
}

/**
 * Compiles a pattern. In doubt an allowing pattern covers less and a denying one more: it also covers what is
 * inside a match, a bare name or a leading `**` matches anywhere, and Claude Code's reading of it counts too.
 */
export function compilePathPattern(pattern: string, sense: "allow" | "deny", places: Places): PathPattern {
  if (sense === "allow") return compile(pattern, sense, places, false);
  // To Claude Code, one slash starts at the project, and brackets are a choice of characters.
  const texts = /^\/[^/]/.test(pattern) ? [pattern, `.${pattern}`] : [pattern];
  const brackets = /\[.+\]/.test(pattern) ? [false, true] : [false];
  const readings = texts.flatMap((text) => brackets.map((choose) => compile(text, sense, places, choose)));
  return {
    matches: (path) => readings.some((one) => one.matches(path)),
    mayMatchBelow: (folder) => readings.some((one) => one.mayMatchBelow(folder)),
    bases: readings.flatMap(({ bases }) => bases),
  };
}

function compile(pattern: string, sense: "allow" | "deny", places: Places, bracketsChoose: boolean): PathPattern {
  const segments = pattern.replace(/(?<=.)\/+$/, "").split("/");
  const firstGlob = segments.findIndex((segment) => (bracketsChoose ? /[*?{[]/ : /[*?{]/).test(segment));
  const fixed = firstGlob < 0 ? segments : segments.slice(0, firstGlob);
  const base = resolve(absolutePath(fixed.join("/") || (fixed.length > 0 ? "/" : "."), places));
  const roots = rootsOf(places);
  // A link inside the checkout must not stretch what a pattern allows.
  const follows = sense === "deny" || !roots.some((root) => isInside(base, root));
  const bases = [...new Set(follows ? [base, followLinks(base)] : [base])];
  // Brackets and parentheses are common in folder names, so they are literal.
  const escaped = (parts: string[]): string =>
    parts.join("/").replace(bracketsChoose ? /[()+@|]|(?<!\[)!/g : /[[\]()!+@|]/g, "\\$&");
  const options = { dot: true, nocase: sense === "deny" && process.platform !== "linux", posix: true };
  const rest = firstGlob < 0 ? "**" : escaped(segments.slice(firstGlob));
  const below = picomatch(sense === "deny" ? [rest, `${rest}/**`] : rest, options);
  const floats = sense === "deny" && (segments[0] === "**" || (segments.length === 1 && !/^[~.]$/.test(pattern)));
  const anywhere = floats ? picomatch([`**/${escaped(segments)}`, `**/${escaped(segments)}/**`], options) : undefined;
  const slashed = (path: string): string => (sep === "/" ? path : path.split(sep).join("/"));
  const fold = (path: string): string => (options.nocase ? path.toLowerCase() : path);
  const depth = rest.includes("**") ? Infinity : segments.length - firstGlob;
  return {
    bases,
    matches(path) {
      if (anywhere) {
        // The folders above the project are not the rule's business.
        const from = roots.find((root) => wayFrom(root, path) !== undefined) ?? parse(path).root;
        if (anywhere(slashed(wayFrom(from, path) ?? ""))) return true;
      }
      return bases.some((folder) => {
        const way = wayFrom(fold(folder), fold(path));
        return way !== undefined && (way === "" ? rest === "**" : below(slashed(way)));
      });
    },
    mayMatchBelow: (folder) =>
      floats ||
      bases.some((one) => {
        const way = wayFrom(fold(one), fold(folder));
        return way === undefined ? isInside(fold(one), fold(folder)) : way === "" || way.split(sep).length < depth;
      }),
  };
}
