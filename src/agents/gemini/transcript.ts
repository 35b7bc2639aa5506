import { closeSync, openSync, readSync, statSync } from "node:fs";
import type { DriverEvent, Host } from "../../core/host.ts";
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
  readonly #host: Host;
  readonly #offsets = new Map<string, number>();
  /** The ids of earlier turns' calls, and of messages whose tokens were counted. A record may be written again. */
  readonly #past = new Set<unknown>();

  constructor(files: () => string[], host: Host) {
    this.#files = files;
    this.#host = host;
  }

  /** Passes over the history of a stored session. */
  skip(): void {
    this.#host.observe("history", () => {
      for (const { id } of this.#read().calls) this.#past.add(id);
    });
  }

  /** Reads what was added, and reports its usage. */
  refresh(): void {
    const { calls, spent } = this.#host.observe("chat", () => this.#read());
    for (const call of calls) this.calls.set(str(call.id) ?? "", call);
    for (const event of spent) this.#host.emit(event);
  }

  endTurn(): void {
    for (const id of this.calls.keys()) this.#past.add(id);
    this.calls.clear();
  }

  #read(): { calls: JsonObject[]; spent: DriverEvent[] } {
    const calls: JsonObject[] = [];
    const spent: DriverEvent[] = [];
    for (const record of this.#files().flatMap((path) => recordsOf(this.#newLines(path)))) {
      calls.push(
        ...objects(record.toolCalls).filter(({ id, status }) => status === "scheduled" || !this.#past.has(id)),
      );
      const { input, output, cached, thoughts } = obj(record.tokens);
      if (input === undefined || this.#past.has(record.id)) continue;
      this.#past.add(record.id);
      const usage = {
        inputTokens: num(input),
        cachedInputTokens: num(cached),
        reasoningTokens: num(thoughts),
        outputTokens: (num(output) ?? 0) + (num(thoughts) ?? 0),
      };
      spent.push({ type: "usage", model: str(record.model) ?? "unknown", usage });
    }
    return { calls: calls.map(({ id, name, args, status, result }) => ({ id, name, args, status, result })), spent };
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
