// The reading commands whose arguments are a small language, in which some words write or execute.
import { notReading } from "./arguments.ts";

const LONGEST_SED_SCRIPT = 2000;

/** A regular expression up to `end`. Versions of sed disagree about an `end` in brackets, so none may stand there. */
const sedPattern = (end: string): string =>
  String.raw`(?:\\.|\[\^?(?:\[:[a-z]+:\]|\\[a-z]|[^\][\\${end}\n^])(?:\[:[a-z]+:\]|\\[a-z]|[^\][\\${end}\n])*\]|[^\\[${end}\n])*`;
const ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|/${sedPattern("/")}/I?)`;
const SUBSTITUTIONS = [..."/|#,"].map(
  (end) => String.raw`s[${end}]${sedPattern(end)}[${end}](?:\\.|[^\\${end}\n])*[${end}][gIip\d]*`,
);
const SED_COMMAND = new RegExp(
  String.raw`[\s;]*(?:${ADDRESS}(?:, *(?:${ADDRESS}|\+\d+))? *)?(?:! *)?(?:\{|(?:[pdqnNl=}]|${SUBSTITUTIONS.join("|")}) *(?=[;\n}]|$))`,
  "gy",
);

/** Whether a script of sed does no more than choose, change and print lines. */
export function onlyPrints(script: string): boolean {
  return script.length <= LONGEST_SED_SCRIPT && /^[\s;]*$/.test(script.replace(SED_COMMAND, ""));
}

/** The word in a filter of jq that would read the environment, or a file that the line does not name. */
export function jqReach(filter: string): string | undefined {
  return /\bENV\b|(?<![.\w"])(env|import|include|modulemeta)\b/.exec(filter)?.[0];
}

/** The tests and operators of `find`, by the number of values that each takes. */
const FIND_BARE = /^([()!]|-(a|and|o|or|not|empty|print|print0|prune|ls|depth|true|false|quit|readable|executable))$/;
const FIND_VALUED = /^-(i?name|i?path|i?regex|wholename|type|m(ax|in)depth|size|[mc](time|min)|perm|printf|newer)$/;

function findPaths(args: readonly string[]): string[] | string {
  const first = args.findIndex((arg) => /^[-(!]/.test(arg));
  const starts = first < 0 ? [...args] : args.slice(0, first);
  const compared: string[] = [];
  for (let index = starts.length; index < args.length; index++) {
    const word = args[index] ?? "";
    if (word === "-newer") compared.push(args[index + 1] ?? "");
    if (FIND_VALUED.test(word)) index++;
    else if (!FIND_BARE.test(word)) return notReading(word, "find");
  }
  return [...(starts.length > 0 ? starts : ["."]), ...compared];
}

/** One test, which may be negated. `-v`, and in some shells a comparison, would evaluate text as code. */
function testPaths(args: readonly string[]): string[] | string {
  const words = args[0] === "!" ? args.slice(1) : args;
  const [first = "", second = "", third = ""] = words;
  if (words.length === 2 && /^-[defhLrswx]$/.test(first)) return [second];
  const comparesText = words.length === 3 ? /^(==?|!=)$/.test(second) : words.length === 2 && /^-[nz]$/.test(first);
  const comparesNumbers = words.length === 3 && /^\d+ -(eq|ne|[lg][te]) \d+$/.test(`${first} ${second} ${third}`);
  return comparesText || comparesNumbers ? [] : notReading(words.join(" "), "test");
}

/** `-v` and `%n` assign a variable, and zsh evaluates the argument of `%d` or `*`. */
function printfPaths(args: readonly string[]): string[] | string {
  const [format = ""] = args[0] === "--" ? args.slice(1) : args;
  const isFlag = args[0] !== "--" && format.startsWith("-");
  // To zsh, an escape can spell the percent sign.
  const isPlain = !/%|\\[0-7xuU]/.test(format.replace(/%%|%-?\d{0,3}(\.\d{1,3})?s/g, ""));
  return isFlag || !isPlain ? notReading(format, "printf") : [];
}

/** For each such command, what gives the paths that it looks at, or a sentence that says why it may do more. */
export const OWN_GRAMMARS: Readonly<Record<string, (args: readonly string[]) => string[] | string>> = {
  "[": (args) => testPaths(args.slice(0, -1)),
  find: findPaths,
  printf: printfPaths,
  // Other options change how the shell reads the rest of the line.
  set: (args) =>
    /^(-[eux]+ |-[eux]*o pipefail )+$/.test(`${args.join(" ")} `) ? [] : notReading(args.join(" "), "set"),
  test: testPaths,
};
