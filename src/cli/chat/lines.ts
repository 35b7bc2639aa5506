import { createInterface } from "node:readline";
import type { Outputs } from "../terminal/output.ts";

const HISTORY_SIZE = 1000;
/** Lines that arrive closer together than this were pasted, and make one message. */
const PASTE_MS = 15;

/** Gives the next message, or nothing at the end of input. */
export type Lines = (prompt: string) => Promise<string | undefined>;

/** From a pipe, each line is a message. */
export function pipedLines(): Lines {
  const lines = createInterface({ input: process.stdin, terminal: false, crlfDelay: Number.POSITIVE_INFINITY })[
    Symbol.asyncIterator
  ]();
  return async () => (await lines.next()).value;
}

/** Reads with line editing. The terminal is raw only while it reads, so during a turn Ctrl-C is a signal. */
export function typedLines({ err }: Outputs, completions: () => string[]): Lines {
  let history: string[] = [];
  const completer = (line: string): [string[], string] => [
    line === "" ? [] : completions().filter((one) => one.startsWith(line)),
    line,
  ];
  return (prompt) =>
    new Promise((resolve) => {
      err.endLine();
      const editor = createInterface({
        input: process.stdin,
        output: process.stderr,
        prompt,
        completer,
        history,
        historySize: HISTORY_SIZE,
      });
      const lines: string[] = [];
      let [timer, isWarned] = [undefined as NodeJS.Timeout | undefined, false];
      function afterLines(): void {
        const goesOn = lines.at(-1)?.endsWith("\\");
        if (goesOn) lines.push(`${lines.pop()?.slice(0, -1)}`);
        if (goesOn || editor.line !== "") {
          editor.setPrompt("… ");
          return editor.prompt(true);
        }
        resolve(lines.join("\n"));
        editor.close();
      }
      editor.on("history", (all) => (history = all));
      editor.on("line", (line) => {
        lines.push(line);
        clearTimeout(timer);
        timer = setTimeout(afterLines, PASTE_MS);
      });
      editor.on("SIGINT", () => {
        const isEmpty = editor.line === "" && lines.splice(0).length === 0;
        if (isEmpty && isWarned) return editor.close();
        isWarned = isEmpty;
        editor.write(null, { ctrl: true, name: "e" });
        editor.write(null, { ctrl: true, name: "u" });
        if (isEmpty) err.line(err.paint("To leave, press Ctrl-C again, or Ctrl-D.", "dim"));
        editor.setPrompt(prompt);
        editor.prompt();
      });
      editor.once("close", () => {
        clearTimeout(timer);
        if (lines.length === 0) err.line();
        resolve(lines.length > 0 ? lines.join("\n") : undefined);
      });
      editor.prompt();
    });
}
