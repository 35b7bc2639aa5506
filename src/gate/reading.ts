import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { lookUp } from "../support/json.ts";
import { absolutePath, type Places } from "../driver/tool-table.ts";
import { followLinks } from "../files/links.ts";
import { FIND_WORDS, GIT_READERS, READERS, type Reader, SED_SCRIPT } from "./reading-commands.ts";
import { ANY_CHARACTER, ANY_TEXT, type ShellCommand, type ShellWord } from "../policy/shell-line.ts";

/** A path that a call reads. */
export interface Reading {
  path: string;
  searches?: "names" | "contents" | undefined;
  /** The call does not name it, but could show what is in it. Only the deny rules apply. */
  implied?: boolean;
}

const MOST_MATCHES = 10_000;

/** What a command reads when run in `places.cwd`, or nothing if it is not certain to do no more than read. */
export function readingsOf(command: ShellCommand, places: Places): Reading[] | undefined {
  const [program, ...words] = command.words;
  if (program === undefined || program.dynamic || command.assignments.length > 0) return undefined;
  const args = expandWords(words, places);
  if (args === undefined) return undefined;
  const at = (path: string): string => absolutePath(path.startsWith("~") ? `./${path}` : path, places);
  if (program.value === "git") return gitReadings(args, places.cwd, at);
  if (program.value === "find") return findPaths(args)?.map((path) => ({ path: at(path), searches: "names" }));

  const reader = lookUp(READERS, program.value);
  const parsed = reader && parseArguments(reader, args);
  if (reader === undefined || parsed === undefined) return undefined;
  // Echoing a wildcard lists a folder.
  if (reader.operands === "text" && words.some(({ glob }) => glob !== undefined)) return undefined;
  const { flags, operands, strays } = parsed;
  const has = (...names: string[]): boolean => names.some((name) => flags.has(name));
  const pattern =
    reader.operands === "pattern-and-paths" && !has("e", "regexp", "files") ? operands.shift() : undefined;
  if (program.value === "sed" && !(has("n") && SED_SCRIPT.test(pattern ?? ""))) return undefined;
  if (program.value === "cd" && (operands.length !== 1 || operands[0] === "-")) return undefined;
  const recursive = program.value === "grep" && has("r", "recursive") ? "contents" : reader.searches;
  const searches = has("files") || program.value === "cd" ? "names" : recursive;
  const paths = operands.length === 0 && searches ? ["."] : operands;
  return [...paths, ...strays].filter((path) => path !== "/dev/null").map((path) => ({ path: at(path), searches }));
}

/** The arguments that the program would get, or nothing when they cannot be known. */
export function expandWords(words: readonly ShellWord[], places: Places): string[] | undefined {
  const args: string[] = [];
  for (const { value, dynamic, glob, tilde } of words) {
    const atHome = (text: string): string => (tilde ? places.home + text.slice(1) : text);
    const matches = glob === undefined ? [] : expandGlob(atHome(glob), places.cwd);
    // A file named like a flag would be taken for one.
    if (dynamic || matches === undefined || matches.some((match) => match.startsWith("-"))) return undefined;
    args.push(...(matches.length > 0 ? matches : [atHome(value)]));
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

interface Arguments {
  flags: Set<string>;
  operands: string[];
  /** Values of flags that follow an operand. BSD tools take them for files. */
  strays: string[];
}

function parseArguments(reader: Reader, args: readonly string[]): Arguments | undefined {
  const parsed: Arguments = { flags: new Set(), operands: [], strays: [] };
  if (reader.operands === "text") return parsed;
  const long = reader.long?.split(" ") ?? [];
  const rest = [...args];
  const takeValue = (): void => {
    const value = rest.shift();
    if (value !== undefined && parsed.operands.length > 0) parsed.strays.push(value);
  };
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === "--") {
      parsed.operands.push(...rest.splice(0));
    } else if (arg.startsWith("--")) {
      const [name = "", value] = arg.slice(2).split("=");
      if (!long.includes(name) && !long.includes(`${name}=`)) return undefined;
      if (value === undefined && long.includes(`${name}=`)) takeValue();
      parsed.flags.add(name);
    } else if (/^-./.test(arg)) {
      for (const [index, letter] of [...arg.slice(1)].entries()) {
        parsed.flags.add(letter);
        if (reader.valued?.includes(letter)) {
          if (index === arg.length - 2) takeValue();
          break;
        }
        if (
          letter === "#" ||
          !reader.flags.includes(/\d/.test(letter) && !reader.flags.includes(letter) ? "#" : letter)
        ) {
          return undefined;
        }
      }
    } else {
      parsed.operands.push(arg);
    }
  }
  return reader.operands === "none" && parsed.operands.length > 0 ? undefined : parsed;
}

function findPaths(args: readonly string[]): string[] | undefined {
  const first = args.findIndex((arg) => /^[-(!]/.test(arg));
  const paths = first < 0 ? [...args] : args.slice(0, first);
  for (let index = paths.length; index < args.length; index++) {
    const values = lookUp(FIND_WORDS, args[index]);
    if (values === undefined) return undefined;
    index += values;
  }
  return paths.length > 0 ? paths : ["."];
}

function gitReadings(args: readonly string[], cwd: string, at: (path: string) => string): Reading[] | undefined {
  const [subcommand, ...rest] = args[0] === "--no-pager" ? args.slice(1) : args;
  const reader = lookUp(GIT_READERS, subcommand);
  const parsed = reader && parseArguments(reader, rest);
  const root = repositoryRoot(followLinks(cwd));
  // %G in a format runs the signature checker.
  if (parsed === undefined || root === undefined || rest.some((arg) => /%[-+ ]?G/.test(arg))) return undefined;
  const named = parsed.operands.flatMap((operand): Reading[] => {
    // A revision cannot be told from a path, so it is checked as one. `rev:path` starts at the root.
    const inRevision = /^[^:]*:(?:\d:|\([^)]*\)|[/!^]+)?(.*)$/s.exec(operand)?.[1];
    if (inRevision === undefined) return [{ path: at(operand) }];
    return [{ path: at(operand) }, { path: /^\.\.?\//.test(inRevision) ? at(inRevision) : join(root, inRevision) }];
  });
  const showsContents =
    reader?.searches &&
    (subcommand !== "log" || ["p", "U", "patch", "unified", "word-diff"].some((flag) => parsed.flags.has(flag)));
  return [
    { path: cwd, searches: "names" },
    ...named,
    ...(showsContents ? [{ path: root, searches: "contents", implied: true } as const] : []),
  ];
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
