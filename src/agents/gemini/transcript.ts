import { closeSync, openSync, readSync, statSync } from "node:fs";
import type { Host } from "../../core/host.ts";
import { type JsonObject, num, obj, objects, str } from "../../core/json.ts";
import { recordsOf } from "./chats.ts";

/**
 * Follows the session's chat files, which hold what Gemini CLI's frames leave out (seen in 0.72.0):
 * a call's name and arguments, a command's exit code, and the tokens of a turn that does not complete.
 */
export class Transcript {
  /** The running turn's calls by id, each as last recorded. */
  readonly calls = new Map<string, JsonObject>();
  readonly #files: () => string[];
  readonly #emit: Host["emit"];
  readonly #offsets = new Map<string, number>();
  /** The ids of earlier turns' calls, and of messages whose tokens were counted. A record may be written again. */
  readonly #past = new Set<unknown>();

  constructor(files: () => string[], emit: Host["emit"]) {
    this.#files = files;
    this.#emit = emit;
  }

  /** Passes over the history of a stored session. */
  skip(): void {
    this.#read(() => {});
    this.endTurn();
  }

  /** Reads what was added, and reports its usage. */
  refresh(): void {
    this.#read(this.#emit);
  }

  endTurn(): void {
    for (const id of this.calls.keys()) this.#past.add(id);
    this.calls.clear();
  }

  #read(emit: Host["emit"]): void {
    for (const record of this.#files().flatMap((path) => recordsOf(this.#newLines(path)))) {
      for (const call of objects(record.toolCalls)) {
        const id = str(call.id) ?? "";
        if (call.status === "scheduled" || !this.#past.has(id)) this.calls.set(id, call);
      }
      const { input, output, cached, thoughts } = obj(record.tokens);
      if (input === undefined || this.#past.has(record.id)) continue;
      this.#past.add(record.id);
      const usage = {
        inputTokens: num(input),
        cachedInputTokens: num(cached),
        reasoningTokens: num(thoughts),
        outputTokens: (num(output) ?? 0) + (num(thoughts) ?? 0),
      };
      emit({ type: "usage", model: str(record.model) ?? "unknown", usage });
    }
  }

  #newLines(path: string): string {
    const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
    const known = this.#offsets.get(path) ?? 0;
    const start = known > size ? 0 : known;
    if (size === start) return "";
    const bytes = Buffer.alloc(size - start);
    const file = openSync(path, "r");
    try {
      readSync(file, bytes, 0, bytes.length, start);
    } finally {
      closeSync(file);
    }
    const whole = bytes.lastIndexOf("\n") + 1;
    this.#offsets.set(path, start + whole);
    return bytes.toString("utf8", 0, whole);
  }
}
