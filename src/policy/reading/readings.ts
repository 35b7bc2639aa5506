import { statSync } from "node:fs";
import { absolutePath, type Places } from "../../driver/tool-table.ts";
import { lookUp } from "../../support/json.ts";
import { type GitCall, gitReadings } from "../git/readings.ts";
import type { ShellCommand } from "../shell-line.ts";
import { type Arguments, has, notReading, parseArguments, quoted, type Reader, valuesOf } from "./arguments.ts";
import { READERS } from "./commands.ts";
import { expandWords } from "./expand.ts";
import { jqReach, OWN_GRAMMARS, onlyPrints } from "./scripts.ts";
import type { Skips } from "./skipped.ts";

/** A path that a call reads. */
export interface Reading {
  path: string;
  searches?: "names" | "contents" | undefined;
  /** What the search leaves out. */
  skips?: Skips | undefined;
  /** The call does not name it, but could show what is in it. Only the deny rules apply. */
  implied?: boolean;
  /** The path is this command's repository. */
  git?: GitCall;
}

/** What a command reads when run in `places.cwd`, or a sentence that names the word for which it may do more. */
export function readingsOf(command: ShellCommand, places: Places): Reading[] | string {
  const [program, ...words] = command.words;
  const [assignment] = command.assignments;
  if (program === undefined || assignment !== undefined) return `${quoted(assignment?.value ?? "")} sets a variable.`;
  const name = program.value;
  const reader = lookUp(READERS, name);
  if (program.dynamic || (reader === undefined && name !== "git")) return `${quoted(name)} is not a reading command.`;
  const args = expandWords(words, places);
  // Echoing a wildcard lists a folder.
  const namesNoFile = reader?.operands === "text" || reader?.operands === "words";
  const unknown = words.find(
    (word) => (namesNoFile && word.glob !== undefined) || !(args ?? expandWords([word], places)),
  );
  if (args === undefined || unknown)
    return `Only the running shell knows what ${quoted(unknown?.value ?? "")} becomes.`;
  const at = (path: string, cwd = places.cwd): string =>
    absolutePath(path.startsWith("~") ? `./${path}` : path, { ...places, cwd });
  if (reader === undefined) return gitReadings(args, places, at);

  const own = lookUp(OWN_GRAMMARS, name)?.(args);
  if (own !== undefined)
    return typeof own === "string" ? own : own.map((path) => ({ path: at(path), searches: "names" }));
  const parsed = parseArguments(name, reader, args);
  if (typeof parsed === "string") return parsed;
  const { operands, strays } = parsed;
  const givesPattern = reader.operands === "pattern-and-paths" && (name === "jq" || !has(parsed, "e regexp files"));
  const patterns = givesPattern ? operands.splice(0, 1) : valuesOf(parsed, "e");
  const unsafe = unsafeWord(name, parsed, patterns, at);
  if (unsafe !== undefined) return notReading(unsafe, name);
  if (namesNoFile) return [];
  const searches = searchOf(name, reader, parsed);
  const skips = searches === "contents" ? skipsOf(name, parsed) : undefined;
  const paths = operands.length === 0 && searches ? ["."] : operands;
  return [...paths, ...strays]
    .filter((path) => path !== "/dev/null")
    .map((path) => ({ path: at(path), searches, skips }));
}

/** What the table of flags cannot say. */
function unsafeWord(
  name: string,
  parsed: Arguments,
  patterns: string[],
  at: (path: string) => string,
): string | undefined {
  const { operands } = parsed;
  switch (name) {
    case "cd":
      return operands.length === 0 ? "no folder" : operands.find((operand) => operand === "-");
    case "command":
      return has(parsed, "v V") ? undefined : operands[0];
    case "date":
      // Any other operand sets the clock.
      return operands.find((operand) => !operand.startsWith("+"));
    case "diff":
      // In a folder it follows links.
      return operands.find((operand) => isFolder(at(operand)));
    case "jq":
      return jqReach(patterns[0] ?? "");
    case "sed":
      return patterns.find((script) => !onlyPrints(script));
    default:
      return undefined;
  }
}

function searchOf(name: string, reader: Reader, parsed: Arguments): Reading["searches"] {
  if (name.endsWith("grep")) return has(parsed, "r recursive") ? "contents" : undefined;
  return has(parsed, "files") ? "names" : reader.searches;
}

function skipsOf(name: string, parsed: Arguments): Skips {
  if (name === "rg") {
    const globs = valuesOf(parsed, "g glob iglob");
    const except = globs.flatMap((glob) => (glob.startsWith("!") ? [glob.slice(1), `${glob.slice(1)}/`] : []));
    const ignored = !has(parsed, "u no-ignore");
    // A type can take in a hidden file.
    const hidden = ignored && !has(parsed, "hidden t type");
    return { ignored, hidden, only: globs.filter((glob) => !glob.startsWith("!")), except };
  }
  // With both kinds, their order decides.
  const [only, files] = [valuesOf(parsed, "include"), valuesOf(parsed, "exclude")];
  const folders = valuesOf(parsed, "exclude-dir").map((folder) => `${folder}/`);
  return { only: files.length > 0 ? [] : only, except: [...(only.length > 0 ? [] : files), ...folders] };
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
