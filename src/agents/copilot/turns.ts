import { ReinsError } from "../../core/errors.ts";
import { providerError } from "../../core/failures.ts";
import type { JsonObject } from "../../core/json.ts";
import { type Deferred, deferred } from "../../core/waiting.ts";
import { failureOf } from "./failures.ts";

/** Makes a request about the session. */
export type SessionRequest = (method: string, params?: JsonObject) => Promise<JsonObject>;

interface OpenTurn {
  done: Deferred<"completed" | "interrupted">;
  /** Copilot has taken the prompt up. Before that, an abort has nothing to act on. */
  begun: boolean;
  answered: boolean;
  stopping: boolean;
  failure?: ReinsError | undefined;
}

/** Starts and stops turns. `session.idle` ends one, and waits for background subagents and commands. */
export class Turns {
  readonly #request: SessionRequest;
  #turn: OpenTurn | undefined;

  constructor(request: SessionRequest) {
    this.#request = request;
  }

  /** `prepare` gives what to send, or nothing when there is no work for the model. */
  async run(prepare: () => Promise<JsonObject | undefined>): Promise<"completed" | "interrupted"> {
    const turn: OpenTurn = { done: deferred(), begun: false, answered: false, stopping: false };
    this.#turn = turn;
    try {
      const message = await prepare();
      if (turn.stopping) return "interrupted";
      if (message === undefined) return "completed";
      await this.#request("session.send", message);
      return await turn.done.promise;
    } finally {
      this.#turn = undefined;
    }
  }

  /** Sees each event of the main agent. */
  watch(type: string, data: JsonObject): void {
    const turn = this.#turn;
    if (turn === undefined) return;
    if (type === "assistant.turn_start" && !turn.begun) {
      turn.begun = true;
      if (turn.stopping) this.#abort().catch(turn.done.reject);
    } else if (type === "assistant.message") {
      Object.assign(turn, { answered: true, failure: undefined });
    } else if (type === "session.error") {
      turn.failure = providerError(failureOf(data));
    } else if (type === "session.idle") {
      if (data.aborted === true || turn.stopping) turn.done.resolve("interrupted");
      else if (turn.answered && turn.failure === undefined) turn.done.resolve("completed");
      else turn.done.reject(turn.failure ?? new ReinsError("turn_failed", "Copilot CLI stopped without an answer."));
    }
  }

  async interrupt(): Promise<void> {
    const turn = this.#turn;
    if (turn === undefined) return;
    turn.stopping = true;
    if (turn.begun) await this.#abort();
  }

  async #abort(): Promise<void> {
    await Promise.all([this.#request("session.abort"), this.#request("session.cancelAllBackgroundAgents")]);
  }
}
