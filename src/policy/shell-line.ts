import { type Command, type ParsedScript, parse, type Redirection, type SyntaxNode, type Word } from "unbash";

/** Stand for `*` and for one character in {@link ShellWord.glob}. */
export const ANY_TEXT = "\u{E000}";
export const ANY_CHARACTER = "\u{E001}";

export interface ShellWord {
  /** Without quotes. */
  value: string;
  /** Only the running shell knows what it becomes. */
  dynamic: boolean;
  /** For a word with unquoted wildcards: its value with those replaced by stand-ins. */
  glob?: string | undefined;
  /** It begins with a `~` that the shell expands. */
  tilde?: boolean | undefined;
}

export interface ShellCommand {
  /** Variables set for it, as `NAME=value`. */
  assignments: ShellWord[];
  /** The program and its arguments. Empty for bare assignments. */
  words: ShellWord[];
}

/** Everything that a shell line would run, wherever in the line it stands. */
export interface ShellLine {
  commands: ShellCommand[];
  /** Files given with `<`. */
  inputs: ShellWord[];
  redirectsIntoFile: boolean;
  loops: boolean;
  /** The words that a `for` goes through. */
  loopWords: ShellWord[];
  /** False when part of it could not be parsed, or could run code that is not listed in `commands`. */
  understood: boolean;
}

/** Limits far above real commands. A line beyond them is not understood. */
const MOST_CHARACTERS = 1_000_000;
const MOST_WORDS = 10_000;
const MOST_NESTED_SHELLS = 8;

const SYSTEM_SHELL = /^(\/usr\/bin\/|\/bin\/)?(ba|da|z)?sh$/;

/** Parses a line. `bash -c '…'` is replaced by the commands inside it. */
export function parseShellLine(text: string, depth = 0): ShellLine {
  const line: ShellLine = {
    commands: [],
    inputs: [],
    redirectsIntoFile: false,
    loops: false,
    loopWords: [],
    understood: true,
  };
  // A NUL or a carriage return is read differently by the parser and by the shell.
  if (text.length > MOST_CHARACTERS || depth > MOST_NESTED_SHELLS || /[\0\r\u{E000}\u{E001}]/u.test(text)) {
    return { ...line, understood: false };
  }

  const script = (parsed: ParsedScript | undefined): void => {
    if (parsed === undefined || (parsed.errors?.length ?? 0) > 0) line.understood = false;
    parsed?.commands.forEach(visit);
  };

  /** Visits the substitutions in a part of a word, and tells whether its value depends on the running shell. */
  const expands = (part: NonNullable<Word["parts"]>[number]): boolean => {
    switch (part.type) {
      case "Literal":
      case "SingleQuoted":
        return false;
      case "Glob":
        return (part.parts ?? []).filter(expands).length > 0;
      case "DoubleQuoted":
        return part.parts.filter(expands).length > 0;
      case "AnsiCQuoted":
        return /\\[^nt'\\]/.test(part.text);
      case "LocaleString":
      case "BraceExpansion":
        part.parts?.forEach(expands);
        return true;
      case "CommandExpansion":
      case "ProcessSubstitution":
        script(part.script);
        return true;
      case "SimpleExpansion":
        return true;
      case "ParameterExpansion":
        // The other forms can assign, or evaluate a variable's text as code.
        if (!/^\$\{\w+(:?-[\w./-]*)?\}$/.test(part.text)) line.understood = false;
        return true;
      default:
        line.understood = false;
        return true;
    }
  };

  const word = ({ parts = [], value, text: source }: Word): ShellWord => {
    const dynamic = parts.filter(expands).length > 0 || /^(~[^/]|=.)/.test(source);
    const pieces = parts.map((part) => {
      if (part.type === "Glob") return part.kind === "star" ? ANY_TEXT : ANY_CHARACTER;
      if (part.type === "DoubleQuoted")
        return part.parts.map((child) => ("value" in child ? child.value : "")).join("");
      return "value" in part ? part.value : "";
    });
    const glob = parts.some((part) => part.type === "Glob") ? pieces.join("") : undefined;
    return { value, dynamic, glob, tilde: source.startsWith("~") };
  };

  const redirect = (node: Redirection): void => {
    if (node.descriptor?.type === "FileDescriptorVariable") line.understood = false;
    if (node.type === "HereDoc") return void node.body.parts?.forEach(expands);
    if (node.target === undefined) {
      line.understood = false;
      return;
    }
    const target = word(node.target);
    const duplicates = node.operator.endsWith("&") && /^(\d+|-)$/.test(target.value);
    if (node.type === "HereString" || (!target.dynamic && (duplicates || target.value === "/dev/null"))) return;
    if (node.operator === "<") line.inputs.push(target);
    else line.redirectsIntoFile = true;
  };

  const command = (node: Command): void => {
    const found: ShellCommand = { assignments: [], words: node.name ? [word(node.name)] : [] };
    for (const part of [...node.prefix, ...node.suffix]) {
      if (part.type === "Word") found.words.push(word(part));
      else if (part.type !== "Assignment") redirect(part);
      else if (part.index !== undefined || part.value.type !== "Word") line.understood = false;
      else {
        const { value, dynamic } = word(part.value);
        const list = node.prefix.includes(part) ? found.assignments : found.words;
        list.push({ value: `${part.name}${part.append ? "+" : ""}=${value}`, dynamic });
      }
    }
    const [program, flag, code, ...rest] = found.words;
    const plain = found.assignments.length === 0 && rest.length === 0 && found.words.every(isLiteral);
    if (plain && code && SYSTEM_SHELL.test(program?.value ?? "") && /^-[leu]*c$/.test(flag?.value ?? "")) {
      const inner = parseShellLine(code.value, depth + 1);
      line.commands.push(...inner.commands);
      line.inputs.push(...inner.inputs);
      line.redirectsIntoFile ||= inner.redirectsIntoFile;
      line.loopWords.push(...inner.loopWords);
      line.loops ||= inner.loops;
      // After -c, a word that begins with a sign is one more option, and not the code.
      line.understood &&= inner.understood && !/^[-+]/.test(code.value);
    } else if (found.words.length + found.assignments.length > 0) {
      line.commands.push(found);
    }
  };

  const visit = (node: SyntaxNode | undefined): void => {
    switch (node?.type) {
      case undefined:
        return;
      case "Command":
        return command(node);
      case "Statement":
        return visit(node.command);
      case "Redirected":
        node.redirects.forEach(redirect);
        return visit(node.command);
      case "Pipeline":
      case "AndOr":
      case "CompoundList":
        return node.commands.forEach(visit);
      case "Subshell":
      case "BraceGroup":
        return visit(node.body);
      case "If":
        return [node.clause, node.then, ...node.elif, node.else].forEach(visit);
      case "Elif":
        return [node.clause, node.then].forEach(visit);
      case "While":
        line.loops = true;
        return [node.clause, node.body].forEach(visit);
      case "For":
        // The loop assigns its variable, and one such as PATH changes what the body runs.
        if (/[A-Z_]|path$/.test(node.name.value)) line.understood = false;
        line.loops = true;
        line.loopWords.push(...(node.wordlist ?? []).map(word));
        return visit(node.body);
      default:
        line.understood = false;
    }
  };

  try {
    script(parse(text));
  } catch {
    line.understood = false; // Nested deeper than the stack.
  }
  const words = line.commands.reduce((sum, one) => sum + one.words.length, line.inputs.length);
  return words > MOST_WORDS ? { ...line, commands: [], inputs: [], understood: false } : line;
}

/** Whether the program receives exactly this one word. */
export function isLiteral(word: ShellWord): boolean {
  return !word.dynamic && word.glob === undefined;
}
