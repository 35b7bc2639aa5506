/** Control characters but tab and newline, and those that reverse the direction of text. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

// biome-ignore lint/suspicious/noControlCharactersInRegex: ECMA-48's sequences, of which Node's own filter leaves parts
const SEQUENCES = /\x1b\][^\x07\x1b\n]*\x07?|(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[ -/]*[0-~]/g;

/** Spells control characters out, as in `\u001b`. Many fonts lack the symbols for them. */
export function withEscapes(text: string): string {
  const spelt = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replaceAll("\r\n", "\n").replace(UNSAFE, spelt);
}

/** A program's output without colours and other controls. Of a line that was drawn over, the last version stays. */
export function plainText(output: string): string {
  const lines = output.replace(SEQUENCES, "").split("\n");
  return lines
    .map((line) => line.split("\r").findLast(Boolean))
    .join("\n")
    .replace(UNSAFE, "");
}
