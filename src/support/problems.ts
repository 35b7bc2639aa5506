import { type ErrorCode, type Problem, ReinsError } from "../core/errors.ts";

/** A message. It is a `Problem` if it names options, so that each front end can call them by its own names. */
export type Words = string | Problem;

export const textIn = (words: Words): string => (typeof words === "string" ? words : words.message);

/** One message from several. It is about the first option that it names. */
export function joined(...pieces: Words[]): Problem {
  const parts = pieces.flatMap((piece) => (typeof piece === "string" ? piece : (piece.parts ?? piece.message)));
  const option = parts.find((part) => typeof part !== "string")?.option;
  return { message: pieces.map(textIn).join(""), ...(option && { option, parts }) };
}

export function named(option: string, text = `"${option}"`): Problem {
  return { message: text, option, parts: [{ option, text }] };
}

/** Writes a message in which `{name}` names an option. What is interpolated is never taken for one. */
export function say(literals: TemplateStringsArray, ...values: (Words | number)[]): Problem {
  const pieces = (text: string): Words[] => text.split(/\{([\w.]+)\}/).map((one, at) => (at % 2 ? named(one) : one));
  const filled = values.map((value) => (typeof value === "number" ? `${value}` : value));
  return joined(...literals.flatMap((text, index) => [...pieces(text), filled[index] ?? ""]));
}

/** One error for all the problems that were found together. */
export function problemsError(code: ErrorCode, found: readonly Words[]): ReinsError {
  const list = found.length === 1 ? found : [`${found.length} problems:`, ...found.flatMap((one) => ["\n  - ", one])];
  return new ReinsError(code, joined(...list), { problems: found.map((one) => joined(one)) });
}

/** Throws with all the problems, if there are any. */
export function refuse(problems: readonly Words[], code: ErrorCode = "invalid_options"): void {
  if (problems.length > 0) throw problemsError(code, problems);
}

/** The same for the problems of a file. */
export function refuseFile(path: string, problems: readonly string[]): void {
  const located = problems.map((problem) => `${path}: ${problem}`);
  refuse(located, "invalid_file");
}

export function warningOf(words: Words): { type: "warning" } & Omit<Problem, "option"> {
  const { message, parts } = joined(words);
  return { type: "warning", message, ...(parts && { parts }) };
}

export const invalidOptions = (words: Words): ReinsError => new ReinsError("invalid_options", words);
export const unsupported = (words: Words): ReinsError => new ReinsError("unsupported", words);
export const startFailed = (words: Words): ReinsError => new ReinsError("start_failed", words);
export const turnFailed = (words: Words): ReinsError => new ReinsError("turn_failed", words);
