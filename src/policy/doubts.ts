// What can still be said of a command that is not known to only read.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { absolutePath, type Places } from "../driver/tool-table.ts";
import { lookUp } from "../support/json.ts";
import { GIT_READERS } from "./git/commands.ts";
import { quoted, type Reader } from "./reading/arguments.ts";
import { READERS } from "./reading/commands.ts";
import { expandWords } from "./reading/expand.ts";
import type { Reading } from "./reading/readings.ts";
import type { ShellCall, Step } from "./shell-call.ts";
import { isLiteral, type ShellWord } from "./shell-line.ts";
import { possibleCommands } from "./shell-rules.ts";

const MOST_WORDS = 2000;

/** The entry of the reading list for a command, whatever its flags. */
export function readerOf(words: readonly string[]): Reader | undefined {
  const [program = "", ...args] = words;
  if (basename(program) !== "git") return lookUp(READERS, basename(program));
  const subcommand = args.find((arg, index) => !arg.startsWith("-") && !/^-[Cc]$/.test(args[index - 1] ?? ""));
  return lookUp(GIT_READERS, subcommand);
}

/** Whether a pattern's first words settle that it is a command of the reading list. A path could lead to any program. */
export function isOnlyReader(words: readonly string[]): boolean {
  const [program = "", subcommand] = words;
  return (program === "git" ? lookUp(GIT_READERS, subcommand) : lookUp(READERS, program)) !== undefined;
}

/** A sentence that names the word with which a command of the reading list writes or executes, if it has one. */
export function writingWord({ command: { words }, readings, obstacle }: Step, places: Places): string | undefined {
  const writes = readings === undefined ? readerOf(words.map(({ value }) => value))?.writes : undefined;
  if (writes === undefined) return undefined;
  const args = expandWords(words.slice(1), places);
  if (writes === true || args === undefined) return obstacle;
  const word = args.find((arg) => writes.test(arg));
  return word && `${quoted(word)} writes or executes.`;
}

export interface Suspicions {
  /** The existing paths that the line's words could name. */
  readings: Reading[];
  /** A word for which a command that prints files could print any. */
  wildWord: string | undefined;
  /** The last segments of the words whose start only the running shell knows. */
  names: string[];
}

/** What the commands of a line could read, beyond those that are known to only read. */
export function suspicionsOf({ line, steps, inputs, folders }: ShellCall, text: string, places: Places): Suspicions {
  const found: Suspicions = { readings: [], wildWord: undefined, names: [] };
  const suspect = (word: string, searches?: "contents"): void => {
    // As in `--config=file`, `-ffile`, `@file` and `HEAD:file`.
    for (const name of new Set([word, word.replace(/^.*[=@:]/s, ""), word.replace(/^-\w/, "")])) {
      const paths = name === "" ? [] : folders.map((cwd) => absolutePath(name, { ...places, cwd }));
      for (const path of paths) if (existsSync(path)) found.readings.push({ path, searches });
    }
  };
  const consider = (word: ShellWord, searches?: "contents"): void => {
    if (word.dynamic) found.names.push(basename(word.value));
    const all = folders.flatMap((cwd) => expandWords([word], { ...places, cwd }) ?? word.value);
    for (const one of new Set(all)) suspect(one, searches);
  };

  if (!line.understood) for (const word of new Set(text.match(/[\w.~/@+-]+/g)?.slice(0, MOST_WORDS))) suspect(word);
  if (inputs === undefined) found.wildWord = line.inputs.find((word) => !isLiteral(word))?.value;
  for (const word of [...(inputs === undefined ? line.inputs : []), ...line.loopWords]) consider(word);
  for (const { command, readings } of steps) {
    if (readings !== undefined) continue;
    for (const word of command.assignments) consider(word);
    for (const words of possibleCommands({ ...line, understood: true, commands: [command] }) ?? [command.words]) {
      const values = words.map(({ value }) => value);
      const reader = readerOf(values);
      if (reader?.blind) continue;
      const searches = reader !== undefined && mayRecurse(values) ? "contents" : undefined;
      for (const word of words.slice(1, MOST_WORDS)) consider(word, searches);
      if (searches) suspect(".", searches);
      const isGit = basename(values[0] ?? "") === "git";
      const wild = words.find(
        (word) => word.dynamic || folders.some((cwd) => !expandWords([word], { ...places, cwd })),
      );
      if (reader !== undefined && wild && (!isGit || searches)) found.wildWord ??= wild.value || "its input";
    }
  }
  return found;
}

function mayRecurse([program = "", ...args]: string[]): boolean {
  const name = basename(program);
  if (name === "git") return args.some((arg) => /^(diff|diff-tree|show|grep|cat-file|blame|-p|--patch)$/.test(arg));
  return (
    name === "rg" || (/^([ef]?grep|diff)$/.test(name) && args.some((arg) => /^-\w*[rRd]|^--(rec|dere|dir)/.test(arg)))
  );
}
