import type { Connection, Ending } from "../driver/driver.ts";
import { asReinsError, ReinsError, toFailure } from "../core/errors.ts";
import type { AgentEvent, EventOf } from "../core/events.ts";
import { providerError } from "../driver/kit/failures.ts";
import { compact } from "../support/json.ts";
import type { TurnResult } from "../core/result.ts";
import { after, deferred, inSeconds, onAbort, settlesWithin, unlessAborted } from "../support/waiting.ts";
import type { Turn } from "./api.ts";
import { refuse } from "./plan/check-options.ts";
import { Conversation } from "./conversation.ts";
import { EventQueue } from "./events/event-queue.ts";
import { watchIdle } from "./idle-clock.ts";
import { assertCapable } from "./plan/plan.ts";
import { type TurnRequest, textProblems } from "./turn/request.ts";
import type { Runtime } from "./runtime.ts";
import { Tally } from "./turn/tally.ts";

const DEFAULT_IDLE_MS = 10 * 60_000;
/** How long an agent has to stop a turn before its session is closed. */
const STOP_GRACE_MS = 5000;
/** One refused request can be a token that needs refreshing. Agents go on retrying a bad key for minutes. */
const MOST_AUTH_RETRIES = 2;
const CLOSES_SESSION = new Set(["auth", "agent_crashed"]);

export interface TurnContext {
  runtime: Runtime;
  connection: Connection;
  /** Resolves when the turn before this one has ended. */
  previous: Promise<void> | undefined;
  closeSession(cause: ReinsError): Promise<void>;
}

/** Runs one turn to its one ending. */
export class RunningTurn implements Turn {
  readonly #context: TurnContext;
  readonly #queue: EventQueue;
  readonly #tally = new Tally();
  readonly #result = deferred<TurnResult>();
  readonly #ended = deferred();
  /** Its reason is the ending that the stop asks for. */
  readonly #stopping = new AbortController();
  readonly #cleanUps: (() => void)[] = [];
  readonly #startedAt = performance.now();
  #state: "waiting" | "running" | "ended" = "waiting";
  readonly #begun = deferred();
  readonly #conversation: Conversation;
  #retryingUntil = 0;
  /** Why the agent repeats a request, until the model is heard from again. */
  #lastRetry: string | undefined;
  #authRetries = 0;

  constructor(context: TurnContext, request: TurnRequest) {
    this.#context = context;
    const { backpressure, plan } = context.runtime;
    this.#queue = new EventQueue({ onBacklog: (full) => backpressure.setFull(full), onLeave: () => this.interrupt() });
    const { signal, timeoutMs = plan.options.timeouts?.turnMs } = request.options;
    this.#conversation = new Conversation({ ...context, tally: this.#tally, stopping: this.#stopping.signal }, request);
    this.#cleanUps.push(
      onAbort(signal, () => this.stop(new ReinsError("aborted", "The turn was aborted.", { cause: signal?.reason }))),
      after(timeoutMs, () => {
        const why = this.#lastRetry === undefined ? "" : ` The agent was retrying after: ${this.#lastRetry}`;
        this.stop(
          new ReinsError("timeout", `The turn did not finish within its limit of ${inSeconds(timeoutMs ?? 0)}.${why}`),
        );
      }),
    );
    context.runtime.openTurns++;
    void this.#run();
  }

  get result(): Promise<TurnResult> {
    return this.#result.promise;
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  /** Whether another turn must be refused. One that follows a turn that is stopping only waits for it. */
  get inProgress(): boolean {
    return this.#state !== "ended" && !this.#stopping.signal.aborted;
  }

  [Symbol.asyncIterator](): AsyncIterator<AgentEvent> {
    return this.#queue[Symbol.asyncIterator]();
  }

  interrupt(): Promise<void> {
    this.stop("interrupted");
    return this.ended;
  }

  async steer(text: string): Promise<void> {
    const { runtime } = this.#context;
    refuse(textProblems(text));
    assertCapable(runtime.plan.driver, "steer");
    await this.#begun.promise;
    const tooLate = (): boolean => !this.inProgress || this.#conversation.isOver;
    try {
      if (!tooLate()) return await runtime.backpressure.liftFor(this.#conversation.steer(text));
    } catch (error) {
      if (!tooLate()) throw runtime.complete(asReinsError(error, "turn_failed", "The text was not taken"));
    }
    throw new ReinsError("turn_ended", "The turn has ended. Send the text as a new prompt.");
  }

  /** Ends the turn early. The first reason wins. */
  stop(ending: "interrupted" | ReinsError): void {
    if (!this.inProgress) return;
    if (this.#state === "running") this.#context.runtime.caller.refuseAll();
    this.#stopping.abort(ending);
  }

  async #run(): Promise<void> {
    const { runtime, previous } = this.#context;
    const { plan, events, caller, ledger, hooks, backpressure } = runtime;
    const stopping = this.#stopping.signal;
    // Waiting also lets the caller attach its iterator before the first event.
    await previous;
    const { idleMs = DEFAULT_IDLE_MS } = plan.options.timeouts ?? {};
    const activity = {
      quietSince: () => Math.max(events.lastActivity, this.#retryingUntil),
      excused: () => ledger.toolIsRunning || caller.busy || hooks.busy || backpressure.paused,
    };
    const silence = `${plan.driver.displayName} was silent for ${inSeconds(idleMs)}, which is the idle limit.`;
    this.#cleanUps.push(watchIdle(idleMs, activity, () => this.stop(runtime.failure("timeout", silence))));

    const conversation = this.#conversation;
    let ending: Ending;
    try {
      await conversation.agentIsReady();
      this.#begin();
      ending = await conversation.run();
    } catch (error) {
      conversation.isOver = true;
      ending = stopping.aborted ? stopping.reason : asReinsError(error, "turn_failed", "The turn failed");
      if (stopping.aborted && conversation.prompted) await backpressure.liftFor(this.#drain(conversation.prompted));
    }
    if (runtime.spending.stopped) {
      runtime.halted.resolve();
      // The denials of the calls that were held belong to this turn.
      await new Promise(setImmediate);
    }
    if (this.#state === "waiting") this.#begin();
    await this.#finish(ending);
  }

  #begin(): void {
    const { runtime } = this.#context;
    // Calls that the agent made by itself between turns end outside this one.
    runtime.ledger.endTurn();
    this.#state = "running";
    this.#begun.resolve();
    runtime.interruptTurn = () => this.stop("interrupted");
    runtime.events.attach((event, size) => {
      this.#tally.add(event);
      this.#queue.push(event, size);
      if (event.type === "retry") this.#onRetry(event);
      else if (event.type === "usage") this.#lastRetry = undefined;
    });
  }

  #onRetry({ code, message, delayMs = 0 }: EventOf<"retry">): void {
    this.#lastRetry = message;
    this.#retryingUntil = performance.now() + delayMs;
    if (code === "auth" && ++this.#authRetries > MOST_AUTH_RETRIES) this.stop(providerError({ code, message }));
  }

  /** Has the agent stop, and reads the rest of its turn so that none of it reaches the next. */
  async #drain(prompted: Promise<unknown>): Promise<void> {
    const { runtime, connection, closeSession } = this.#context;
    // The denials of waiting calls go out first: some agents run a call that is answered after the interrupt.
    await new Promise(setImmediate);
    const interrupted = unlessAborted(connection.interrupt(), runtime.host.signal);
    if (await settlesWithin(Promise.allSettled([prompted, interrupted]), STOP_GRACE_MS)) return;
    const message = `${runtime.plan.driver.displayName} did not stop within ${inSeconds(STOP_GRACE_MS)}, so its session was closed.`;
    runtime.events.publish({ type: "warning", message });
    await closeSession(runtime.failure("timeout", message));
  }

  async #finish(ending: Ending): Promise<void> {
    const { runtime, connection, closeSession } = this.#context;
    const { events, caller, ledger, plan, host } = runtime;
    for (const cleanUp of this.#cleanUps) cleanUp();
    const waited = caller.busy;
    caller.refuseAll();
    // Lets withdrawn requests report their denials inside this turn.
    if (waited) await new Promise(setImmediate);
    await runtime.hooks.endTurn();
    this.#state = "ended";
    for (const block of this.#tally.unfinishedBlocks()) events.publish(block);
    ledger.endTurn();
    if (ending === "completed") runtime.spending.turnCompleted();

    const failure = ending instanceof ReinsError ? runtime.complete(ending) : undefined;
    const { sessionId, agentVersion, model } = connection.info;
    const result: TurnResult = compact({
      status: ending instanceof ReinsError ? "failed" : ending,
      error: failure && toFailure(failure),
      agent: plan.options.agent,
      agentVersion,
      model,
      sessionId,
      durationMs: Math.round(performance.now() - this.#startedAt),
      ...this.#tally.summary(),
      output: ending === "completed" ? this.#conversation.output : undefined,
    });
    const error = failure && runtime.complete(failure, { result });
    const fatal = error && CLOSES_SESSION.has(error.code) ? error : runtime.spending.stopped;
    if (fatal) void closeSession(fatal);

    events.detach();
    runtime.openTurns--;
    runtime.interruptTurn = undefined;
    if (!host.signal.aborted) caller.resume();
    const last: AgentEvent = { type: "result", result };
    this.#queue.push(last, 0);
    this.#queue.end(error);
    events.publish(last);
    if (error) this.#result.reject(error);
    else this.#result.resolve(result);
    this.#ended.resolve();
  }
}
