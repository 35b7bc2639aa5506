import { basename, join } from "node:path";
import type { Emit, Host } from "../../driver/contract.ts";
import { Follower } from "../../files/follow.ts";
import { type JsonObject, obj, objects, parseObject, str } from "../../support/json.ts";
import { namesIn } from "../claude/gate/find-transcript.ts";
import { isReply } from "../claude/past/records.ts";
import { RecordDecoder } from "./records.ts";
import { readStatus } from "./status.ts";

/** Sees a record of the main agent, and says whether it belongs to the conversation that is being reported. */
type Watcher = (record: JsonObject) => boolean;

/** Follows the transcript of a session and those of its subagents, and reports what is new in them. */
export class Transcripts {
  readonly path: string;
  /** The calls that have been read. */
  readonly calls = new Set<unknown>();
  /** The subagents whose last word has been read. */
  readonly answered = new Set<unknown>();
  readonly #host: Host;
  readonly #see: Emit;
  readonly #since: number;
  readonly #main: Follower;
  readonly #subagentFolder: string;
  readonly #subagents = new Map<unknown, { file: Follower; parentCallId(): string | undefined }>();

  /** Records from before `since` are history, as a fork's file begins with. `see` gets unreported events too. */
  constructor(path: string, since: number, host: Host, watcher: Watcher, see: Emit) {
    this.#see = see;
    this.path = path;
    this.#since = since;
    this.#host = host;
    this.#subagentFolder = join(path.replace(/\.jsonl$/, ""), "subagents");
    this.#main = this.#follow(path, undefined, watcher);
  }

  /** Leaves out what the files hold now. */
  skip(): void {
    this.#findSubagents();
    for (const file of this.#files()) file.skip();
  }

  read(): void {
    this.#findSubagents();
    for (const file of this.#files()) file.read();
  }

  /** The call that started a subagent. */
  parentOf(agentId: unknown): string | undefined {
    return this.#subagents.get(agentId)?.parentCallId();
  }

  /** A subagent's last words come before the result of the call that started it. */
  #files(): Follower[] {
    return [...[...this.#subagents.values()].map(({ file }) => file), this.#main];
  }

  #findSubagents(): void {
    for (const name of namesIn(this.#subagentFolder, true)) {
      const id = /^agent-(.+)\.jsonl$/.exec(basename(name))?.[1];
      if (id === undefined || this.#subagents.has(id)) continue;
      const path = join(this.#subagentFolder, name);
      let callId: string | undefined;
      const parentCallId = (): string => {
        callId ??= str(readStatus(path.replace(/jsonl$/, "meta.json"))?.toolUseId);
        // Without a parent, its text would pass for the main agent's.
        return callId ?? id;
      };
      this.#subagents.set(id, { file: this.#follow(path, id, () => true), parentCallId });
    }
  }

  #follow(path: string, agentId: string | undefined, watcher: Watcher): Follower {
    const decoder = new RecordDecoder();
    const onRecord = (record: JsonObject): void => {
      const isCurrent = watcher(record);
      for (const event of decoder.decode(record, this.parentOf(agentId))) {
        if (isCurrent || event.type === "usage") this.#host.events.emit(event);
        this.#see(event);
      }
      if (!isReply(record)) return;
      const { content, stop_reason: stop } = obj(record.message);
      for (const { id } of objects(content)) this.calls.add(id);
      if (stop === "tool_use") this.answered.delete(agentId);
      else this.answered.add(agentId);
    };
    const onLine = (text: string): void => {
      const isHistory = Date.parse(str(parseObject(text)?.timestamp) ?? "") < this.#since;
      if (!isHistory) this.#host.events.receive(text, onRecord);
    };
    const message = "A record of the transcript was too long, and was skipped.";
    return new Follower(path, onLine, () => this.#host.events.warn(message));
  }
}
