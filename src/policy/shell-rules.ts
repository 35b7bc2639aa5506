import { basename } from "node:path";
import { wildcard } from "./rule.ts";
import { isLiteral, parseShellLine, type ShellCommand, type ShellLine, type ShellWord } from "./shell-line.ts";

/** The words of a `bash(…)` pattern. */
export interface CommandPattern {
  words: string[];
  /** It ends in a lone `*`, which stands for any further arguments, or none. */
  open: boolean;
}

/** Reads a pattern, or returns nothing when it is not one plain command. Claude Code's older `npm test:*` is read too. */
export function parseCommandPattern(pattern: string): CommandPattern | undefined {
  const text = pattern.replace(/:\*$/, " *");
  // The leading no-op keeps `bash -c` and assignments as plain words.
  const { commands, inputs, redirectsIntoFile, understood } = parseShellLine(`: ${text}`);
  const words = commands[0]?.words.slice(1) ?? [];
  const plain = understood && commands.length === 1 && inputs.length === 0 && !redirectsIntoFile;
  if (!plain || words.length === 0 || words.some((word) => word.dynamic)) return undefined;
  const values = words.map((word) => word.value);
  const open = values.at(-1) === "*";
  return { words: open ? values.slice(0, -1) : values, open };
}

/** Whether a command is certainly one that the pattern describes. */
export function allowsCommand({ words, open }: CommandPattern, command: ShellCommand): boolean {
  const given = [...command.assignments, ...command.words];
  if (open ? given.length < words.length : given.length !== words.length) return false;
  return words.every((expected, index) => {
    const word = given[index];
    // Without this, `*` in a pattern's first word would match an assignment before any program.
    if (index < command.assignments.length && !expected.includes("=")) return false;
    return word !== undefined && isLiteral(word) && wildcard(expected, word.value);
  });
}

// Programs that run their arguments as a command.
const WRAPPERS = new Set(
  "builtin busybox chrt command doas env exec find flock ionice nice nohup npx setsid stdbuf strace sudo taskset time timeout unshare xargs".split(
    " ",
  ),
);
const SHELLS = /^(ba|da|z|k|a|fi)?sh$/;
// These run text as code, or change what a later word means.
const OPAQUE = new Set(
  "alias trap hash enable let declare typeset local mapfile readarray su watch script parallel".split(" "),
);
const MOST_WRAPPED_WORDS = 200;

/**
 * Every command that the line could run, looking through wrappers such as `env`, `xargs` and `eval`.
 * Returns nothing when that cannot be known.
 */
export function possibleCommands(line: ShellLine, depth = 0): ShellWord[][] | undefined {
  if (!line.understood) return undefined;
  const found: ShellWord[][] = [];
  for (const { words } of line.commands) {
    const wrapper = basename(words[0]?.value ?? "");
    const wraps =
      WRAPPERS.has(wrapper) && (wrapper !== "find" || words.some((w) => w.dynamic || /^-(exec|ok)/.test(w.value)));
    if (wraps && words.length > MOST_WRAPPED_WORDS) return undefined;
    // env -S and flock -c take a whole command as one word.
    if (wraps && words.some(({ value }) => /^(-[a-zA-Z]*S|--split-string|-c$|--call)/.test(value))) {
      if (words.some(({ value }) => /^(env|flock|npx)$/.test(basename(value)))) return undefined;
    }
    // These two add arguments that the line does not show.
    const feeds = wraps && words.some(({ value }) => /^(xargs|find)$/.test(basename(value)));
    // Each wrapper has its own flags, so any of its words may be where the command starts.
    for (let start = 0; start < (wraps ? words.length : Math.min(1, words.length)); start++) {
      const [program, ...args] = words.slice(start);
      if (program === undefined || !isLiteral(program)) return undefined;
      const name = basename(program.value);
      if (OPAQUE.has(name)) return undefined;
      found.push(feeds && start > 0 ? [program, ...args, { value: "", dynamic: true }] : [program, ...args]);
      const code = codeIn(name, args);
      if (code === undefined) continue;
      const inner =
        code === "unknown" || feeds ? undefined : possibleCommands(parseShellLine(code.text, depth + 1), depth + 1);
      if (inner === undefined) return undefined;
      found.push(...inner);
    }
  }
  return found;
}

/** The shell code that a program is handed as text. A script file is a program like any other. */
function codeIn(name: string, args: ShellWord[]): { text: string } | "unknown" | undefined {
  const sources = name === "source" || (name === "." && args.length > 0);
  if (name !== "eval" && !sources && !SHELLS.test(name)) return undefined;
  const operands = args.filter(({ value }) => !/^[-+]/.test(value));
  const has = (letter: string): boolean => args.some(({ value }) => new RegExp(`^-[a-z]*${letter}`, "i").test(value));
  if (name === "eval" || has("c")) {
    if (!args.every(isLiteral)) return "unknown";
    return {
      text: name === "eval" ? args.map(({ value }) => value).join(" ") : operands.map(({ value }) => value).join("\n"),
    };
  }
  const [script] = operands;
  const fromInput = script === undefined || !isLiteral(script) || /^\/(dev|proc)\//.test(script.value);
  return fromInput || has("[so]") ? "unknown" : undefined;
}

/**
 * Whether a command may be one that the pattern describes. Further arguments, the order of flags and
 * flags before a subcommand make no difference, and a word that is not known could be anything.
 */
export function mayMatchCommand(pattern: CommandPattern, [program, ...args]: ShellWord[]): boolean {
  const [expected, ...rest] = pattern.words;
  if (expected === undefined) return true;
  if (!wildcard(basename(expected).toLowerCase(), basename(program?.value ?? "").toLowerCase())) return false;
  const isFlag = (text: string): boolean => /^-./.test(text);
  const hasFlag = (flag: string): boolean => {
    if (args.some(({ value }) => wildcard(flag, value) || value.startsWith(`${flag}=`))) return true;
    const letters = args.flatMap(({ value }) => (/^-\w+$/.test(value) ? [...value.slice(1)] : []));
    return /^-\w+$/.test(flag) && [...flag.slice(1)].every((letter) => letters.includes(letter));
  };
  if (args.every(isLiteral) && !rest.filter(isFlag).every(hasFlag)) return false;

  const wanted = rest.filter((text) => !isFlag(text));
  let matched = 0;
  for (const [index, word] of args.entries()) {
    const next = wanted[matched];
    if (next === undefined || !isLiteral(word)) return true;
    if (isFlag(word.value)) continue;
    if (wildcard(next, word.value)) matched++;
    // Before the first match, only a flag's value may come between: `git stash push` is not `git push`.
    else if (matched === 0 && /^\w[\w-]*$/.test(next) && !isFlag(args[index - 1]?.value ?? "")) return false;
  }
  return matched === wanted.length;
}
