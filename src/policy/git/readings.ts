import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Places } from "../../driver/tool-table.ts";
import { followLinks } from "../../files/links.ts";
import { lookUp } from "../../support/json.ts";
import { isInside } from "../paths.ts";
import { type Arguments, has, notReading, parseArguments, quoted, valuesOf } from "../reading/arguments.ts";
import type { Reading } from "../reading/readings.ts";
import { GIT_READERS, type GitReader, HARMLESS_SETTING } from "./commands.ts";

/** A reading command of git. */
export interface GitCall {
  cwd: string;
  /** The work tree, or `cwd` outside any. */
  root: string;
  /** What `-c` gave. */
  settings: string[];
  subcommand: string;
  /** What follows the subcommand. */
  args: string[];
  /** Its operands are revisions and paths alone. */
  parsed: Arguments;
  /** It prints the lines of files that git chooses. */
  showsLines: boolean;
}

const PATCH = "p u U W patch unified word-diff color-words function-context check S G";
const NO_PATCH = "s no-patch quiet stat numstat shortstat summary compact-summary dirstat raw name-only name-status";

/** What `git` with these arguments reads, or a sentence that names the word for which it may do more. */
export function gitReadings(
  words: readonly string[],
  places: Places,
  at: (path: string, cwd?: string) => string,
): Reading[] | string {
  const rest = [...words];
  const settings: string[] = [];
  let { cwd } = places;
  while (rest[0]?.startsWith("-")) {
    const flag = rest.shift() ?? "";
    if (flag === "--version" && rest.length === 0) return [];
    if (flag === "-C") cwd = followLinks(at(rest.shift() ?? ".", cwd));
    else if (flag === "-c" && HARMLESS_SETTING.test(rest[0] ?? "")) settings.push(rest.shift() ?? "");
    else if (!/^(-P|--no-pager|--no-optional-locks)$/.test(flag))
      return notReading(flag === "-c" ? `-c ${rest[0]}` : flag, "git");
  }
  const [subcommand = "", ...args] = rest;
  const name = `git ${subcommand}`;
  const reader = lookUp(GIT_READERS, subcommand);
  if (reader === undefined) return `${quoted(name)} is not a reading command.`;
  const parsed = parseArguments(name, reader, args);
  if (typeof parsed === "string") return parsed;
  // These in a format run the signature checker.
  const unsafe =
    args.find((arg) => /%[-+ ]?G|%\(\*?signature|=-?\*?signature/.test(arg)) ??
    changingWord(subcommand, reader, args, parsed);
  if (unsafe !== undefined) return notReading(unsafe, name);
  const root = repositoryRoot(followLinks(cwd));
  if (root === undefined) return `${cwd} is in a bare repository, whose settings could make git run anything.`;

  const skipped = reader.verbs ? 1 : subcommand === "grep" && !has(parsed, "e") ? 1 : 0;
  parsed.operands.splice(0, skipped);
  parsed.leading = Math.max(0, parsed.leading - skipped);
  const traced = subcommand === "log" ? valuesOf(parsed, "L").flatMap(afterEachColon) : [];
  const operands = subcommand === "config" ? [] : [...parsed.operands, ...traced];
  const named = operands.flatMap((operand): string[] => {
    // What a pathspec excludes is not read.
    if (/^:(!|\^|\(exclude\))/.test(operand) && subcommand !== "show" && subcommand !== "cat-file") return [];
    // A revision cannot be told from a path, so it is checked as one. `rev:path` starts at the root.
    const inRevision = /^[^:]*:(?:\d:|\([^)]*\)|[/!^]+)?(.*)$/s.exec(withoutBraces(operand))?.[1];
    if (inRevision === undefined) return [at(operand, cwd)];
    return [at(operand, cwd), /^\.\.?\//.test(inRevision) ? at(inRevision, cwd) : join(root, inRevision)];
  });
  // With a path outside the work tree, `git diff` compares folders on the disk.
  const comparesFolders = subcommand === "diff" && named.some((path) => !isInside(followLinks(path), root));
  const files = /^(config|remote)$/.test(subcommand)
    ? [join(root, ".git", "config"), join(places.home, ".gitconfig"), join(places.home, ".config", "git", "config")]
    : [];
  const git = { cwd, root, settings, subcommand, args, parsed, showsLines: showsLines(subcommand, parsed) };
  return [
    { path: cwd, searches: "names" },
    ...named.map((path): Reading => ({ path, searches: comparesFolders ? "contents" : undefined })),
    ...files.map((path) => ({ path, implied: true })),
    { path: root, implied: true, git },
  ];
}

/** The word that makes a subcommand that can list change something instead. */
function changingWord(subcommand: string, reader: GitReader, args: string[], parsed: Arguments): string | undefined {
  const [first, second] = parsed.operands;
  if (reader.verbs) {
    // After a flag, `git stash` takes any word for a path to stash.
    const verb = first === undefined || first === args[0] ? (first ?? "") : undefined;
    const listsPatches = verb === "list" && has(parsed, "p patch");
    return verb !== undefined && reader.verbs.includes(verb) && !listsPatches ? undefined : args.join(" ") || "no verb";
  }
  if (reader.lists) return has(parsed, reader.lists) ? undefined : first;
  if (subcommand !== "config") return undefined;
  // A key alone is read. A word without a dot is a verb, such as `edit`.
  return second ?? (first === undefined || first.includes(".") || has(parsed, "get-regexp") ? undefined : first);
}

function showsLines(subcommand: string, parsed: Arguments): boolean {
  const { operands } = parsed;
  if (subcommand === "grep") return true;
  if (subcommand === "show" && operands.length > 0 && operands.every(namesFile)) return false;
  if (subcommand === "diff" || subcommand === "show") return has(parsed, PATCH) || !has(parsed, NO_PATCH);
  return /^(log|diff-tree|stash)$/.test(subcommand) && has(parsed, PATCH);
}

/** Whether an operand is certainly `rev:path`. A colon also stands in a search for a commit, and in a date. */
export const namesFile = (operand: string): boolean => /^[^{:]+:|^:[\w.]/.test(operand);

/** An operand without the braces of its revision, in which a colon does not start the path. */
function withoutBraces(operand: string): string {
  let depth = 0;
  for (const [index, char] of operand.split("").entries()) {
    if (char === "{" || (char === "}" && depth > 0)) depth += char === "{" ? 1 : -1;
    else if (char === ":" && depth === 0) return operand.slice(index);
  }
  return "";
}

/** `-L` takes `range:file`, and the range can hold colons too. */
function afterEachColon(value: string): string[] {
  return [...value.matchAll(/:/g)].map(({ index }) => value.slice(index + 1));
}

/**
 * The work tree that git would use. Nothing inside a bare repository: a checkout can hold one, and
 * git would run the programs that its `config` names.
 */
function repositoryRoot(start: string): string | undefined {
  for (let folder = start; ; folder = dirname(folder)) {
    if (existsSync(join(folder, "HEAD"))) return undefined;
    if (existsSync(join(folder, ".git"))) return folder;
    if (folder === dirname(folder)) return start;
  }
}
