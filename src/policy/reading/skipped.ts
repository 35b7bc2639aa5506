// Which denied files a search leaves out. Only what is certain counts: in doubt, the search shows the file.
import { existsSync, lstatSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import type { Places } from "../../driver/tool-table.ts";
import { wildcard } from "../rule.ts";

/** What a search of a folder leaves out, in ripgrep's terms. */
export interface Skips {
  /** What git ignores. */
  ignored?: boolean;
  /** Names that begin with a dot. */
  hidden?: boolean;
  /** Patterns of which a file must match one. They bring in hidden and ignored files too. */
  only: string[];
  /** Names of files, or with a final slash of folders. */
  except: string[];
}

/** A line with `!` in any of these brings a hidden or ignored file back. */
const IGNORE_FILES = [".gitignore", ".ignore", ".rgignore", ".geminiignore", join(".git", "info", "exclude")];
const MOST_IGNORE_BYTES = 1024 * 1024;

/** The first of the paths below `start` that the search could show. */
export function firstShown(
  paths: string[],
  start: string,
  skips: Skips | undefined,
  places: Places,
): string | undefined {
  if (skips === undefined || paths.length === 0) return paths[0];
  const linesOf = remembered(readLines);
  const followsDefaults = !hasRipgrepSettings(places);

  const isSkipped = (path: string, isFolder: boolean): boolean => {
    const name = basename(path);
    if (skips.only.some((glob) => mayMatch(glob, name))) return false;
    if (!isFolder && skips.only.length > 0) return true;
    if (
      skips.except.some(
        (glob) => isPlain(glob) && wildcard(glob, isFolder ? `${name}/` : name) && isFolder === glob.endsWith("/"),
      )
    )
      return true;
    if (!followsDefaults || !skips.ignored) return false;
    const above = foldersAbove(path);
    const lines = above.flatMap((folder) => IGNORE_FILES.flatMap((file) => linesOf(join(folder, file))));
    if (lines.some((line) => line.startsWith("!") && mayMatch(line.slice(1), name))) return false;
    if (skips.hidden && name.startsWith(".")) return true;
    // Outside a repository, and above the nearest one, a .gitignore does not count.
    const inRepository = above.slice(0, above.findIndex((folder) => existsSync(join(folder, ".git"))) + 1);
    return inRepository.some((folder) =>
      [".gitignore", join(".git", "info", "exclude")]
        .flatMap((file) => linesOf(join(folder, file)))
        .some((line) => ignores(line, relative(folder, path).split(sep), isFolder)),
    );
  };
  const isFolderSkipped = remembered((folder) => isSkipped(folder, true));

  return paths.find((path) => {
    const between = foldersAbove(path).filter((folder) => folder.length > start.length);
    const isFolder = lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
    return !between.reverse().some(isFolderSkipped) && !isSkipped(path, isFolder);
  });
}

/** The variable may be set by the shell's own start-up files, so the usual places count too. */
function hasRipgrepSettings({ env, home }: Places): boolean {
  return (
    Boolean(env?.RIPGREP_CONFIG_PATH) || [".ripgreprc", ".config/ripgrep"].some((one) => existsSync(join(home, one)))
  );
}

const isPlain = (glob: string): boolean => /^[\w.*/-]+$/.test(glob);

/** Whether a line of a .gitignore certainly matches the path, whose segments start at that file's folder. */
function ignores(line: string, segments: string[], isFolder: boolean): boolean {
  if (!isPlain(line) || (line.endsWith("/") && !isFolder)) return false;
  const parts = line
    .replace(/\/$/, "")
    .replace(/^\*\*\/(?=[^/]+$)/, "")
    .split("/");
  if (parts.length === 1) return wildcard(parts[0] ?? "", segments.at(-1) ?? "");
  if (parts[0] === "") parts.shift();
  return parts.length === segments.length && parts.every((part, index) => wildcard(part, segments[index] ?? ""));
}

/** Whether the last segment of a pattern could match a name. */
function mayMatch(glob: string, name: string): boolean {
  const [, before = "", choices = "", after = ""] = /^([^{}]*)(?:\{([^{}]*)\}([^{}]*))?$/s.exec(glob.trim()) ?? [];
  return choices.split(",").some((choice) => {
    const whole = (before + choice + after).replace(/\/+$/, "");
    const last = whole.slice(whole.lastIndexOf("/") + 1).replaceAll("?", "*");
    return last === "" || /[[\]\\]/.test(whole) || wildcard(last.toLowerCase(), name.toLowerCase());
  });
}

/** The nearest first. */
function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === path ? [] : [folder, ...foldersAbove(folder)];
}

/** One that is a link, or too large to read, could bring anything back. */
function readLines(file: string): string[] {
  if (!existsSync(file)) return [];
  if (!lstatSync(file).isFile() || statSync(file).size > MOST_IGNORE_BYTES) return ["!*"];
  const text = readFileSync(file, "utf8").replace(/^\uFEFF(?=!)/, "");
  // ripgrep stops at the first line that is not UTF-8.
  return text.includes("\uFFFD") ? ["!*"] : text.split(/\r?\n/);
}

function remembered<Value>(work: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, Value>();
  return (key) => {
    if (!known.has(key)) known.set(key, work(key));
    return known.get(key) as Value;
  };
}
