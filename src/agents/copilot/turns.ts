import type { Finish } from "../../driver/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import { providerError, replyRefused, replyTruncated } from "../../driver/kit/failures.ts";
import type { JsonObject } from "../../support/json.ts";
import { type Deferred, deferred, settlesWithin } from "../../support/waiting.ts";
import { failureOf } from "./failures.ts";
import { Steering } from "./steering.ts";

/** How long Copilot has to begin on steering that came as it went idle. */
const RESTART_MS = 2000;

/** Makes a request about the session. */
export type SessionRequest = (method: string, params?: JsonObject) => Promise<JsonObject>;

interface OpenTurn {
  done: Deferred<Finish>;
  /** Copilot has taken the prompt up. Before that, an abort has nothing to act on. */
  begun: boolean;
  /** Resolves when it first does so, or the turn ends. */
  underWay: Deferred<void>;
  steering: Steering;
  answered: boolean;
  stopping: boolean;
  failure?: ReinsError | undefined;
  /** Why the provider ended the latest reply. Copilot passes one that was cut or filtered off as an answer. */
  finishReason?: unknown;
}

/** Starts and stops turns. `session.idle` ends one, and waits for background subagents and commands. */
export class Turns {
  readonly #request: SessionRequest;
  #turn: OpenTurn | undefined;

  constructor(request: SessionRequest) {
    this.#request = request;
  }

  /** `prepare` gives what to send, or nothing when there is no work for the model. */
  async run(prepare: () => Promise<JsonObject | undefined>): Promise<Finish> {
    const done: OpenTurn["done"] = deferred();
    const steering = new Steering((message) => this.#request("session.send", message), done.reject);
    const turn: OpenTurn = { done, steering, underWay: deferred(), begun: false, answered: false, stopping: false };
    this.#turn = turn;
    try {
      const message = await prepare();
      if (turn.stopping) return "interrupted";
      if (message === undefined) return "completed";
      await this.#request("session.send", message);
      return await turn.done.promise;
    } finally {
      this.#turn = undefined;
      turn.underWay.resolve();
    }
  }

  async steer(prompt: string): Promise<boolean> {
    const turn = this.#turn;
    await turn?.underWay.promise;
    if (turn === undefined || turn !== this.#turn || turn.stopping) return false;
    await turn.steering.add(prompt);
    return true;
  }

  /** Resolves when a hook of the main agent may be answered. */
  async hold(hookType: unknown): Promise<void> {
    if (hookType === "postToolUse" || hookType === "postToolUseFailure") await this.#turn?.steering.toolEnded();
  }

  /** Sees each event of the main agent. */
  watch(type: string, data: JsonObject): void {
    const turn = this.#turn;
    if (turn === undefined) return;
    turn.steering.watch(type, data);
    if (type === "assistant.turn_start" && !turn.begun) {
      turn.begun = true;
      turn.underWay.resolve();
      if (turn.stopping) this.#abort().catch(turn.done.reject);
    } else if (type === "assistant.message") {
      Object.assign(turn, { answered: true, failure: undefined });
    } else if (type === "assistant.usage") {
      turn.finishReason = data.contentFilterTriggered === true ? "content_filter" : data.finishReason;
    } else if (type === "session.error") {
      turn.failure = providerError(failureOf(data));
    } else if (type === "session.idle") {
      turn.stopping ||= data.aborted === true;
      if (data.aborted === true || !turn.steering.isPending) this.#end(turn);
      else this.#endUnlessSteered(turn).catch(turn.done.reject);
    }
  }

  async interrupt(): Promise<void> {
    const turn = this.#turn;
    if (turn === undefined) return;
    turn.stopping = true;
    await turn.steering.drop();
    if (turn.begun) await this.#abort();
  }

  /** Steering that arrives just too late begins a run of its own, which then belongs to this turn. */
  async #endUnlessSteered(turn: OpenTurn): Promise<void> {
    turn.begun = false;
    if (await turn.steering.cameTooLate()) {
      // No run begins if an abort, or a hook of the user's, has dropped the text.
      do {
        if ((await settlesWithin(turn.done.promise, RESTART_MS)) || turn.begun) return;
      } while ((await this.#request("session.metadata.isProcessing")).processing === true);
    }
    if (turn.begun) return;
    return turn.steering.isPending ? this.#endUnlessSteered(turn) : this.#end(turn);
  }

  #end(turn: OpenTurn): void {
    if (this.#turn === turn) this.#turn = undefined;
    if (turn.finishReason === "length") turn.failure ??= replyTruncated();
    if (turn.finishReason === "content_filter") turn.failure ??= replyRefused();
    if (turn.stopping) turn.done.resolve("interrupted");
    else if (turn.answered && turn.failure === undefined) turn.done.resolve("completed");
    else turn.done.reject(turn.failure ?? new ReinsError("turn_failed", "Copilot CLI stopped without an answer."));
  }

  async #abort(): Promise<void> {
    await Promise.all([this.#request("session.abort"), this.#request("session.cancelAllBackgroundAgents")]);
  }
}
