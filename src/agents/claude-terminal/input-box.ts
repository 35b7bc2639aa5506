import { existsSync } from "node:fs";
import type { ReinsError } from "../../core/errors.ts";
import type { Prompt } from "../../driver/contract.ts";
import { absolutePath, type Places } from "../../driver/tool-table.ts";
import type { Words } from "../../support/problems.ts";
import { say, unsupported } from "../../support/problems.ts";

// How text gets through Claude Code's input box. All of it was seen in 2.1.358.

/** Escape, Ctrl-X Ctrl-K and Ctrl-U, in the kitty protocol's spelling: a long run of plain control bytes is taken for a paste. */
export const KEYS = { escape: "\x1b[27u", stopSubagents: "\x1b[120;5u\x1b[107;5u", deleteRow: "\x1b[117;5u" } as const;

const COMMAND = /^\s*\/[\w:.-]+(\s|$)/;
const QUITS = /^\s*(exit|quit|:w?q!?)\s*$/i;
const MENTION = /(?<![\w/])@(?:"([^"]+)"|(\S+))/gu;

export function refusal(why: Words): ReinsError {
  return unsupported(say`The prompt was not sent: Claude Code's input box ${why}`);
}

export const isCommand = (text: string): boolean => COMMAND.test(text);

/** Throws if the input box would act on the text, in a way that no hook could take back. */
export function assertTypable({ text, expand }: Prompt, places: Places): void {
  const otherwise = 'Reword it, or use the agent "claude".';
  if (/[^\P{Cc}\t\n\r\f\v]/u.test(text)) throw refusal(`would take its control characters for keys. ${otherwise}`);
  if (QUITS.test(text)) throw refusal(`would quit at that word. ${otherwise}`);
  if (expand) return;
  if (isCommand(text)) throw refusal(say`would run it as a command. If you mean that, set {expand}. ${otherwise}`);
  for (const [mention, quoted, bare = ""] of text.matchAll(MENTION)) {
    const names = [quoted ?? bare, bare.replace(/\W+$/, ""), bare.replace(/[^\p{L}\p{N}]+$/u, "")];
    const paths = names.map((name) => name.replace(/#.*/, "")).filter(Boolean);
    if (paths.some((path) => existsSync(absolutePath(path, places))))
      throw refusal(say`would attach the file in ${mention}. If you mean that, set {expand}. ${otherwise}`);
  }
}

/** The keys that enter the text and submit it. */
export function keysFor(text: string): string {
  // A leading ! would run a shell command unasked, and Enter after a backslash would only add a line.
  const safe = `${text.startsWith("!") ? " " : ""}${text.replace(/\r\n?|[\f\v]/g, "\n")}${text.endsWith("\\") ? " " : ""}`;
  // A long paste is wrapped as text that the user may not have written, and one that ends like an image's name is read as one.
  const pieces = safe
    .split(/(?<=\n)|(?<=\.)(?=png|jpe?g|gif|webp)/i)
    .flatMap((part) => part.match(/.{1,250}/gsu) ?? []);
  return `${pieces.map((piece) => `\x1b[200~${piece}\x1b[201~`).join("")}\r`;
}

/** The keys that empty the box of a text, which returns there when its turn ends before the model answers. */
export function keysToClear(text: string): string {
  const rows = text.split("\n").length + Math.ceil(text.length / 25);
  return KEYS.deleteRow.repeat(2 * rows);
}

/** How the text that was submitted differs from the one that was typed. */
export function difference(typed: string, submitted: string): "none" | "whitespace" | "more" {
  if (typed.normalize() === submitted.normalize()) return "none";
  const bare = (text: string): string => text.normalize().replace(/[\s\u200b]+/g, "");
  return bare(typed) === bare(submitted) ? "whitespace" : "more";
}
