import type { Finish } from "../../driver/contract.ts";
import { replyTruncated } from "../../driver/kit/failures.ts";
import { isObject, type JsonObject, obj, str } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import { Pulse, settlesWithin } from "../../support/waiting.ts";
import type { Client } from "./client.ts";
import { turnError } from "./failures.ts";
import type { PromptRequest } from "./prompts.ts";
import { Steering } from "./steering.ts";

const ABORT_AGAIN_MS = 200;
/** How OpenCode tells a session that its background subagent has ended. */
const TASK_NOTICE = /^<task id="([^"]+)"/;

/** What is known of the turn that runs. */
class Progress {
  interrupted = false;
  /** The main agent's latest message, and the latest error of its session. */
  answer: JsonObject | undefined;
  error: JsonObject | undefined;
  /** The calls that sent a subagent to the background, and the subagents that have yet to report back. */
  readonly detachingCalls = new Set<unknown>();
  readonly detached = new Set<unknown>();
  /** The sessions that such a report has set to work again. */
  readonly woken = new Set<unknown>();
  readonly changed = new Pulse();

  get isBusy(): boolean {
    return this.woken.size > 0 || this.detached.size > 0;
  }
}

/** Decides when a turn has ended, and how. */
export class Turns {
  readonly #client: Client;
  readonly #sessionId: string;
  #turn: { progress: Progress; steering: Steering; ending: Promise<unknown> } | undefined;

  constructor(client: Client, sessionId: string) {
    this.#client = client;
    this.#sessionId = sessionId;
  }

  get running(): boolean {
    return this.#turn !== undefined;
  }

  run(request: Promise<PromptRequest>): Promise<Finish> {
    const progress = new Progress();
    const steering = new Steering(this.#client, this.#sessionId);
    const ending = this.#run(request, progress, steering).finally(async () => {
      await steering.close();
      this.#turn = undefined;
    });
    this.#turn = { progress, steering, ending };
    return ending;
  }

  async steer(text: string): Promise<boolean> {
    return this.#turn?.steering.add(text) ?? false;
  }

  /** An abort that arrives before OpenCode has begun the turn does nothing, so it is repeated. */
  async interrupt(): Promise<void> {
    if (this.#turn === undefined) return;
    const { progress, ending } = this.#turn;
    progress.interrupted = true;
    progress.changed.fire();
    while (!(await settlesWithin(ending, 0))) {
      await this.#abort();
      await settlesWithin(ending, ABORT_AGAIN_MS);
    }
  }

  watch(type: string, event: JsonObject): void {
    const progress = this.#turn?.progress;
    if (progress === undefined) return;
    const isMain = event.sessionID === this.#sessionId;
    if (type === "session.error" && isMain) progress.error ??= obj(event.error);
    if (type === "message.updated" && isMain && obj(event.info).role === "assistant") progress.answer = obj(event.info);
    if (type === "message.updated" && isMain) this.#turn?.steering.watch(obj(event.info));
    if (type === "session.idle" && progress.woken.delete(event.sessionID)) progress.changed.fire();
    if (type !== "message.part.updated") return;
    const part = obj(event.part);
    const { background, sessionId } = obj(obj(part.state).metadata);
    if (part.tool === "task" && background === true && !progress.detachingCalls.has(part.id)) {
      progress.detachingCalls.add(part.id);
      progress.detached.add(sessionId);
    }
    const returned = part.synthetic === true ? TASK_NOTICE.exec(str(part.text) ?? "")?.[1] : undefined;
    if (returned === undefined) return;
    progress.detached.delete(returned);
    progress.woken.add(part.sessionID);
  }

  async #run(request: Promise<PromptRequest>, progress: Progress, steering: Steering): Promise<Finish> {
    const ending = await this.#exchange(await request, progress);
    await steering.close();
    const body = steering.reminder;
    return ending === "completed" && body ? this.#exchange({ route: "message", body }, progress) : ending;
  }

  async #exchange({ route, body }: PromptRequest, progress: Progress): Promise<Finish> {
    if (progress.interrupted) return "interrupted";
    // The reply marks the end. `session.idle` does not: after an error or an abort it comes twice.
    const [reply] = await Promise.allSettled([this.#client.post(`/session/${this.#sessionId}/${route}`, body)]);
    await this.#client.catchUp();
    const stopped = (): boolean => progress.interrupted || reply.status === "rejected" || !!progress.answer?.error;
    while (progress.isBusy && !stopped()) await progress.changed.next;
    if (progress.isBusy) {
      await this.#abort();
      await this.#client.catchUp();
    }

    if (progress.interrupted) return "interrupted";
    // The reply to a prompt that could not begin is a bare 500. Its reason comes as an event.
    if (reply.status === "rejected") throw progress.error ? turnError(progress.error) : reply.reason;
    const { error, finish } = progress.answer ?? {};
    if (obj(error).name === "MessageAbortedError") return "interrupted";
    if (isObject(error)) throw turnError(error);
    if (finish === "length") throw replyTruncated();
    if (typeof finish === "string" && finish !== "tool-calls" && finish !== "error") return "completed";
    throw progress.error ? turnError(progress.error) : turnFailed("OpenCode stopped before it answered.");
  }

  async #abort(): Promise<void> {
    await this.#client.post(`/session/${this.#sessionId}/abort`);
  }
}
