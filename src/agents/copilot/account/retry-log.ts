import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import type { Emit } from "../../../driver/contract.ts";
import { longRetry } from "../../../driver/kit/failures.ts";
import { LONGEST_RETRY_WAIT_MS } from "../../../driver/kit/waits.ts";
import { Follower } from "../../../files/follow.ts";
import { type JsonObject, label, num, obj, parseObject } from "../../../support/json.ts";

const FAILURE = /^\S+ \[WARNING\] \S+ Model provider request failed (\{.*)/;
const NO_RESPONSE = /Failed native model HTTP request/;
/** The log is written by a thread of its own, which an event can overtake. */
const CATCH_UP_MS = 1000;
const POLL_MS = 20;
/** Copilot gives up on the longest waits at once, in better words than ours. It sits out the others in silence. */
const GIVES_UP_MS = 2000;
const NOT_WAITING = /^(session\.(error|idle)|model\.call_start|user\.message)$/;

/** Copilot's log file, which alone has the `Retry-After` of a failed model request (seen in 1.0.102). */
export class RetryLog {
  readonly #launchedAt = Date.now();
  readonly #emit: Emit;
  #session: { id: string; logs: string } | undefined;
  #file: Follower | undefined;
  #latest: JsonObject | undefined;
  #announcement: NodeJS.Timeout | undefined;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  /** `folder` is the session's own, under `session-state` in Copilot's home. */
  belongsTo(id: string, folder: string): void {
    this.#session = { id, logs: join(folder, "..", "..", "logs") };
  }

  /** Takes the input of the hook `errorOccurred`, for which Copilot waits. Its own event of a retry follows the wait. */
  async requestFailed({ errorContext, error }: JsonObject): Promise<void> {
    this.#latest = undefined;
    if (errorContext !== "model_call" || NO_RESPONSE.test(label(obj(error).message))) return;
    await this.#catchUp();
    const delayMs = this.waitAfter(429) ?? 0;
    if (delayMs <= LONGEST_RETRY_WAIT_MS) return;
    clearTimeout(this.#announcement);
    this.#announcement = setTimeout(() => this.#emit(longRetry(delayMs)), GIVES_UP_MS).unref();
  }

  watch(type: string): void {
    if (this.#announcement !== undefined && NOT_WAITING.test(type)) clearTimeout(this.#announcement);
  }

  async #catchUp(): Promise<void> {
    try {
      this.#file ??= this.#find();
      for (let waited = 0; this.#file !== undefined && waited < CATCH_UP_MS; waited += POLL_MS) {
        while (this.#file.read());
        if (this.#latest !== undefined) return;
        await delay(POLL_MS);
      }
    } catch {
      // The user may have moved the logs, or switched them off.
    }
  }

  /** The wait in milliseconds that came with the latest failed request, if it failed with this status. */
  waitAfter(status: number | undefined): number | undefined {
    return (status && this.#latest?.http_status === status && num(this.#latest.retry_after_ms)) || undefined;
  }

  /** Each process has a file, named after the time of its start. Ours is the one that names the session. */
  #find(): Follower | undefined {
    if (this.#session === undefined) return undefined;
    const { id, logs } = this.#session;
    for (const name of readdirSync(logs).sort()) {
      if (!(Number(/^process-(\d+)-/.exec(name)?.[1]) >= this.#launchedAt)) continue;
      let isOurs = false;
      const file = new Follower(join(logs, name), (line) => {
        isOurs ||= line.includes(id);
        const failure = isOurs ? FAILURE.exec(line)?.[1] : undefined;
        if (failure !== undefined) this.#latest = parseObject(failure);
      });
      file.read();
      if (isOurs) return file;
    }
    return undefined;
  }
}
