import { dirname } from "node:path";
import type { Connection, Emit, Host } from "../../driver/contract.ts";
import { Follower } from "../../files/follow.ts";
import { messageOf } from "../../support/errors.ts";
import { type JsonObject, num, parseObject, str } from "../../support/json.ts";
import { findTranscript } from "../claude/gate/find-transcript.ts";
import { findStatus, readStatus } from "./status.ts";
import { Transcripts } from "./transcripts.ts";

const BUSY_POLL_MS = 10;
const IDLE_POLL_MS = 500;

/** Keeps up with the files in which Claude Code tells what it does: its starts, its status and its transcripts. */
export class Watch {
  readonly info: Connection["info"] = { sessionId: "" };
  transcripts: Transcripts | undefined;
  /** Unknown until the input box is up. */
  status: "idle" | "busy" | "waiting" | undefined;
  /** Sees each record of the main agent, and says whether to report it. */
  onRecord: (record: JsonObject) => boolean = () => true;
  readonly #host: Host;
  readonly #see: Emit;
  readonly #starts: Follower;
  readonly #launchedAt = Date.now();
  readonly #waiters = new Set<() => void>();
  #statusSince = 0;
  #statusPath: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(startsPath: string, host: Host, see: Emit) {
    this.#host = host;
    this.#see = see;
    this.#starts = new Follower(startsPath, (text) => this.#started(parseObject(text) ?? {}));
  }

  /** For how long the status has been what it is. */
  get steadyMs(): number {
    return performance.now() - this.#statusSince;
  }

  /** Resolves with the first value that `check` gives, which is asked after every look. Rejects when the session ends. */
  until<Value>(check: () => Value | undefined | false): Promise<Value> {
    return new Promise((resolve, reject) => {
      const waiter = (): void => {
        try {
          this.#host.signal.throwIfAborted();
          const value = check();
          if (value === undefined || value === false) return;
          resolve(value);
        } catch (error) {
          reject(error);
        }
        this.#waiters.delete(waiter);
      };
      this.#waiters.add(waiter);
      this.#lookIn(0);
    });
  }

  /** Like `until`, but gives up in silence after `ms`. */
  async within(ms: number, check: () => boolean): Promise<void> {
    const deadline = performance.now() + ms;
    await this.until(() => check() || performance.now() > deadline);
  }

  #lookIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.#look(), ms);
    if (this.#waiters.size === 0) this.#timer.unref();
  }

  async #look(): Promise<void> {
    const { signal } = this.#host;
    await this.#host.events.drained();
    try {
      if (!signal.aborted) this.#read();
    } catch (error) {
      this.#host.process.lose(`Claude Code's transcript cannot be read: ${messageOf(error)}.`);
    }
    for (const waiter of [...this.#waiters]) waiter();
    if (!signal.aborted) this.#lookIn(this.#waiters.size > 0 ? BUSY_POLL_MS : IDLE_POLL_MS);
  }

  #read(): void {
    this.#starts.read();
    if (this.transcripts === undefined) return;
    // Only the hook can name the config folder: a command prefix may have changed it.
    this.#statusPath ??= findStatus(
      dirname(dirname(dirname(this.transcripts.path))),
      ({ sessionId, startedAt }) => sessionId === this.info.sessionId && (num(startedAt) ?? 0) >= this.#launchedAt,
    );
    const { status, version } = (this.#statusPath && readStatus(this.#statusPath)) || {};
    this.info.agentVersion ??= str(version);
    const next = status === undefined ? this.status : status === "busy" || status === "waiting" ? status : "idle";
    if (next !== this.status) [this.status, this.#statusSince] = [next, performance.now()];
    this.transcripts.read();
  }

  /** It comes again after a compaction, and with a new id after `/clear`. */
  #started(start: JsonObject): void {
    const [id, announced] = [str(start.session_id), str(start.transcript_path)];
    if (id === undefined || announced === undefined || id === this.info.sessionId) return;
    const isFirst = this.transcripts === undefined;
    Object.assign(this.info, { sessionId: id, model: str(start.model) ?? this.info.model });
    const path = findTranscript(announced);
    this.transcripts = new Transcripts(
      path,
      this.#launchedAt,
      this.#host,
      (record) => this.onRecord(record),
      this.#see,
    );
    if (isFirst) this.transcripts.skip();
  }
}
