import { ReinsError } from "../../index.ts";
import { readPrompt } from "../input/prompt.ts";
import type { PtyCommandLine } from "./flags.ts";

const invalid = (message: string): ReinsError => new ReinsError("invalid_options", message);

/** The prompts of a run: the argument, piped stdin, or each line of stream-json. */
export async function* readPrompts({ flags, rest, literal }: PtyCommandLine): AsyncGenerator<string, void> {
  const unknown = rest.find((word) => /^-./.test(word) && !word.includes("="));
  if (unknown !== undefined)
    throw invalid(`${unknown} is not a flag that reins knows. Write ${unknown}=value, or put a prompt after --.`);
  const words = [...rest.filter((word) => !/^-./.test(word)), ...literal];
  if (words.length > 1) throw invalid(`There are ${words.length} prompts. Put the prompt in quotes.`);
  if (flags.inputFormat !== "stream-json") return yield await readPrompt(words[0], false);

  yield* words;
  let [pending, number] = ["", 0];
  for await (const chunk of process.stdin.setEncoding("utf8")) {
    const [first = "", ...others] = (chunk as string).split("\n");
    const lines = [pending + first, ...others];
    pending = lines.pop() ?? "";
    for (const line of lines) yield* promptIn(line, ++number);
  }
  yield* promptIn(pending, ++number);
}

function promptIn(line: string, number: number): string[] {
  if (line.trim() === "") return [];
  try {
    const { type, message } = JSON.parse(line.trim());
    const parts = typeof message.content === "string" ? [{ text: message.content }] : message.content;
    const texts: unknown[] = parts.map(({ text }: { text: unknown }) => text);
    if (type === "user" && texts.every((text) => typeof text === "string")) return [texts.join("\n\n")];
  } catch {
    // Reported below, like every other shape.
  }
  throw invalid(`Line ${number} of stdin is no text message. Write {"type":"user","message":{"content":"…"}}.`);
}
