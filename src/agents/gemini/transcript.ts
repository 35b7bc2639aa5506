import type { DriverEvent, Host } from "../../driver/contract.ts";
import { Follower } from "../../files/follow.ts";
import { type JsonObject, num, obj, objects, parseObject, str } from "../../support/json.ts";

/**
 * Follows the session's chat files, which hold what Gemini CLI's frames leave out (seen in 0.72.0):
 * a call's name and arguments, a command's exit code, and the tokens of a turn that does not complete.
 */
export class Transcript {
  /** The running turn's calls by id, each as last recorded. */
  readonly calls = new Map<string, JsonObject>();
  readonly #files: () => string[];
  readonly #host: Host;
  readonly #followers = new Map<string, Follower>();
  readonly #unread: JsonObject[] = [];
  /** The ids of earlier turns' calls, and of messages whose tokens were counted. A record may be written again. */
  readonly #past = new Set<unknown>();

  constructor(files: () => string[], host: Host) {
    this.#files = files;
    this.#host = host;
  }

  /** Passes over the history of a stored session. */
  skip(): void {
    this.#host.process.observe("history", () => {
      for (const { id } of this.#read().calls) this.#past.add(id);
    });
  }

  /** Reads what was added, and reports its usage. */
  refresh(): void {
    const { calls, spent } = this.#host.process.observe("chat", () => this.#read());
    for (const call of calls) this.calls.set(str(call.id) ?? "", call);
    for (const event of spent) this.#host.events.emit(event);
  }

  endTurn(): void {
    for (const id of this.calls.keys()) this.#past.add(id);
    this.calls.clear();
  }

  #read(): { calls: JsonObject[]; spent: DriverEvent[] } {
    const calls: JsonObject[] = [];
    const spent: DriverEvent[] = [];
    for (const record of this.#newRecords()) {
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

  #newRecords(): JsonObject[] {
    for (const path of this.#files()) {
      const file = this.#followers.get(path) ?? new Follower(path, (line) => this.#unread.push(obj(parseObject(line))));
      this.#followers.set(path, file);
      while (file.read());
    }
    return this.#unread.splice(0);
  }
}
