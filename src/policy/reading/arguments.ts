/** A command that only reads, as long as it has no flag beyond those listed. */
export interface Reader {
  /** Short flags that take no value. `#` allows a bare count, as in `-5`. */
  flags: string;
  /** Short flags that take a value. */
  valued?: string;
  /** Short flags whose value, if any, is joined to them. */
  joined?: string;
  /** Long flags. One that ends in `=` needs a value; the others may be given one with `=`. */
  long?: string;
  /** What its other arguments are. Default: paths. A pattern comes first, unless `-e` gave it. `words` name no file. */
  operands?: "pattern-and-paths" | "words" | "text" | "none";
  /** A flag after an operand may be taken for another operand. */
  flagsFirst?: true;
  /** More operands than this would make it write. */
  mostOperands?: number;
  /** It goes through folders, the current one by default. */
  searches?: "names" | "contents";
  /** It never shows what a file holds. */
  blind?: true;
  /** The arguments with which it writes or executes. `true`: any form that is not known to read. */
  writes?: RegExp | true;
}

export interface Arguments {
  /** Each flag by its name, with the values that it was given. */
  flags: Map<string, string[]>;
  operands: string[];
  /** How many of the operands stand before `--`. */
  leading: number;
  /** Values of flags that follow an operand. BSD tools take them for files. */
  strays: string[];
}

/** Whether any of these flags was given. `names` has spaces between them. */
export const has = ({ flags }: Arguments, names: string): boolean => names.split(" ").some((name) => flags.has(name));

export const valuesOf = ({ flags }: Arguments, names: string): string[] =>
  names.split(" ").flatMap((name) => flags.get(name) ?? []);

/** A word as a message shows it. */
export const quoted = (word: string): string => `\`${word.length > 80 ? `${word.slice(0, 80)}…` : word}\``;

export const notReading = (word: string, name: string): string =>
  `With ${quoted(word)}, ${name} may do more than read.`;

/** Sorts the arguments, or returns a sentence that names the first one that is not known to be harmless. */
export function parseArguments(name: string, reader: Reader, args: readonly string[]): Arguments | string {
  const parsed: Arguments = { flags: new Map(), operands: [], leading: 0, strays: [] };
  if (reader.operands === "text") return parsed;
  const { writes } = reader;
  // Also where it seems to be another flag's value, since programs differ in which flags take one.
  const writing = writes instanceof RegExp ? args.find((arg) => writes.test(arg)) : undefined;
  if (writing !== undefined) return notReading(writing, name);
  const long = reader.long?.split(" ") ?? [];
  const rest = [...args];
  const note = (flag: string, value: string | undefined, needsValue: boolean): void => {
    const next = value === undefined && needsValue ? rest.shift() : undefined;
    if (next !== undefined && parsed.operands.length > 0) parsed.strays.push(next);
    parsed.flags.set(flag, [...(parsed.flags.get(flag) ?? []), ...[value ?? next ?? []].flat()]);
  };
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (reader.flagsFirst && parsed.operands.length > 0) {
      parsed.operands.push(arg);
    } else if (arg === "--") {
      parsed.operands.push(...rest.splice(0));
    } else if (arg.startsWith("--")) {
      const [, flag = "", value] = /^--([^=]*)(?:=(.*))?$/s.exec(arg) ?? [];
      if (!long.includes(flag) && !long.includes(`${flag}=`)) return notReading(`--${flag}`, name);
      note(flag, value, long.includes(`${flag}=`));
    } else if (/^-./s.test(arg)) {
      for (const [index, letter] of arg.slice(1).split("").entries()) {
        const needsValue = reader.valued?.includes(letter) ?? false;
        if (needsValue || reader.joined?.includes(letter)) {
          note(letter, arg.slice(index + 2) || undefined, needsValue);
          break;
        }
        const isListed = reader.flags.includes(letter) || (/\d/.test(letter) && reader.flags.includes("#"));
        if (letter === "#" || !isListed) return notReading(`-${letter}`, name);
        note(letter, undefined, false);
      }
    } else {
      parsed.leading = parsed.operands.push(arg);
    }
  }
  const surplus = parsed.operands[reader.operands === "none" ? 0 : (reader.mostOperands ?? Infinity)];
  return surplus === undefined ? parsed : notReading(surplus, name);
}
