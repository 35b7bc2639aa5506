import type { ReinsError } from "../../core/errors.ts";
import type { Finish } from "../../driver/contract.ts";
import { type ProviderFailure, providerError, replyRefused, replyTruncated } from "../../driver/kit/failures.ts";
import { OpenTurn } from "../../driver/kit/turn.ts";
import { dateAt, type JsonObject, num } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import { deferred, settlesWithin } from "../../support/waiting.ts";
import type { RetryLog } from "./account/retry-log.ts";
import { failureOf } from "./failures.ts";
import { Steering } from "./steering.ts";

/** How long Copilot has to begin on steering that came as it went idle. */
const RESTART_MS = 2000;

/** Makes a request about the session. */
export type SessionRequest = (method: string, params?: JsonObject) => Promise<JsonObject>;

class Turn extends OpenTurn {
  /** Resolves when Copilot first takes the prompt up, or the turn ends. */
  readonly underWay = deferred();
  readonly steering: Steering;
  answered = false;
  error?: ProviderFailure;
  failure?: ReinsError | undefined;
  /** Why the provider ended the latest reply. Copilot passes one that was cut or filtered off as an answer. */
  finishReason?: unknown;

  constructor(request: SessionRequest) {
    super();
    this.steering = new Steering((message) => request("session.send", message), this.end);
  }
}

/** Starts and stops turns. `session.idle` ends one, and waits for background subagents and commands. */
export class Turns {
  readonly #request: SessionRequest;
  readonly #log: RetryLog;
  #turn: Turn | undefined;

  constructor(request: SessionRequest, log: RetryLog) {
    this.#log = log;
    this.#request = request;
  }

  /** `prepare` gives what to send, or nothing when there is no work for the model. */
  async run(prepare: () => Promise<JsonObject | undefined>): Promise<Finish> {
    const turn = new Turn(this.#request);
    this.#turn = turn;
    try {
      const message = await prepare();
      if (turn.stopping) return "interrupted";
      if (message === undefined) return "completed";
      await this.#request("session.send", message);
      return await turn.ended;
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
      if (turn.stopping) this.#abort().catch(turn.end);
    } else if (type === "assistant.message") {
      Object.assign(turn, { answered: true, failure: undefined });
    } else if (type === "assistant.usage") {
      turn.finishReason = data.contentFilterTriggered === true ? "content_filter" : data.finishReason;
    } else if (type === "session.error") {
      const error = failureOf(data);
      const waitMs = error.code === "billing" ? undefined : this.#log.waitAfter(error.status);
      turn.error = { ...error, retryAt: waitMs ? dateAt((Date.now() + waitMs) / 1000) : undefined };
      turn.failure = providerError(turn.error);
    } else if (type === "auto_mode_switch.requested") {
      // It follows the error of a plan's limit, whose own words round the wait.
      const seconds = num(data.retryAfterSeconds);
      if (turn.error && seconds)
        turn.failure = providerError({ ...turn.error, retryAt: dateAt(Date.now() / 1000 + seconds) });
    } else if (type === "session.idle") {
      turn.stopping ||= data.aborted === true;
      if (data.aborted === true || !turn.steering.isPending) this.#end(turn);
      else this.#endUnlessSteered(turn).catch(turn.end);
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
  async #endUnlessSteered(turn: Turn): Promise<void> {
    turn.begun = false;
    if (await turn.steering.cameTooLate()) {
      // No run begins if an abort, or a hook of the user's, has dropped the text.
      do {
        if ((await settlesWithin(turn.ended, RESTART_MS)) || turn.begun) return;
      } while ((await this.#request("session.metadata.isProcessing")).processing === true);
    }
    if (turn.begun) return;
    return turn.steering.isPending ? this.#endUnlessSteered(turn) : this.#end(turn);
  }

  #end(turn: Turn): void {
    if (this.#turn === turn) this.#turn = undefined;
    if (turn.finishReason === "length") turn.failure ??= replyTruncated();
    if (turn.finishReason === "content_filter") turn.failure ??= replyRefused();
    if (!turn.answered) turn.failure ??= turnFailed("Copilot CLI stopped without an answer.");
    turn.end(turn.stopping ? "interrupted" : (turn.failure ?? "completed"));
  }

  async #abort(): Promise<void> {
    await Promise.all([this.#request("session.abort"), this.#request("session.cancelAllBackgroundAgents")]);
  }
}
