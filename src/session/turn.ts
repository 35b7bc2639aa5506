import type { Connection } from "../core/driver.ts";
import { asReinsError, ReinsError, toFailure } from "../core/errors.ts";
import type { AgentEvent, EventOf } from "../core/events.ts";
import { providerError } from "../core/failures.ts";
import { compact } from "../core/json.ts";
import type { SendOptions } from "../core/options.ts";
import type { TurnResult } from "../core/result.ts";
import { after, deferred, inSeconds, onAbort, settlesWithin, unlessAborted } from "../core/waiting.ts";
import type { Turn } from "./api.ts";
import { EventQueue } from "./event-queue.ts";
import { watchIdle } from "./idle-clock.ts";
import { gap } from "./plan.ts";
import type { Runtime } from "./runtime.ts";
import { Tally } from "./tally.ts";

const DEFAULT_IDLE_MS = 10 * 60_000;
/** How long an agent has to stop a turn before its session is closed. */
const STOP_GRACE_MS = 5000;
/** One refused request can be a token that needs refreshing. Agents go on retrying a bad key for minutes. */
const MOST_AUTH_RETRIES = 2;
const MOST_CONTINUATIONS = 5;
const CLOSES_SESSION = new Set(["auth", "agent_crashed", "budget_exceeded"]);

type Ending = "completed" | "interrupted" | ReinsError;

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
  /** The prompt that the agent is working on. */
  #prompted: Promise<"completed" | "interrupted"> | undefined;
  #retryingUntil = 0;
  #authRetries = 0;

  constructor(context: TurnContext, text: string, options: SendOptions) {
    this.#context = context;
    const { backpressure, plan } = context.runtime;
    this.#queue = new EventQueue({ onBacklog: (full) => backpressure.setFull(full), onLeave: () => this.interrupt() });
    const { signal, timeoutMs = plan.options.timeouts?.turnMs } = options;
    this.#cleanUps.push(
      onAbort(signal, () => this.stop(new ReinsError("aborted", "The turn was aborted.", { cause: signal?.reason }))),
      after(timeoutMs, () => {
        this.stop(
          new ReinsError("timeout", `The turn did not finish within its limit of ${inSeconds(timeoutMs ?? 0)}.`),
        );
      }),
    );
    void this.#run(text, options.expand ?? false);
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

  /** Ends the turn early. The first reason wins. */
  stop(ending: "interrupted" | ReinsError): void {
    if (!this.inProgress) return;
    if (this.#state === "running") this.#context.runtime.caller.refuseAll();
    this.#stopping.abort(ending);
  }

  async #run(text: string, expand: boolean): Promise<void> {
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

    let ending: Ending;
    try {
      await this.#agentIsReady();
      this.#begin();
      ending = await this.#converse(text, expand);
    } catch (error) {
      ending = stopping.aborted ? stopping.reason : asReinsError(error, "turn_failed", "The turn failed");
      if (stopping.aborted && this.#prompted !== undefined) await backpressure.liftFor(this.#drain(this.#prompted));
    }
    if (this.#state === "waiting") this.#begin();
    await this.#finish(ending);
  }

  /** Waits for `work`, and throws as soon as the turn is stopped or the agent is gone. */
  async #unlessStopped<Value>(work: Promise<Value>): Promise<Value> {
    const value = await unlessAborted(unlessAborted(work, this.#context.runtime.host.signal), this.#stopping.signal);
    this.#stopping.signal.throwIfAborted();
    return value;
  }

  #agentIsReady(): Promise<void> {
    return this.#unlessStopped(this.#context.connection.ready?.() ?? Promise.resolve());
  }

  /** Sends the prompt, and then each reason for which a hook sends the agent back to work. */
  async #converse(text: string, expand: boolean): Promise<"completed" | "interrupted"> {
    const { runtime, connection } = this.#context;
    const { host, plan, events, hooks } = runtime;
    const problem = expand ? gap(plan.driver, "expand") : undefined;
    if (problem !== undefined) events.publish({ type: "warning", message: problem });
    const checked = await this.#unlessStopped(hooks.prompt(text));
    if ("refusal" in checked) throw new ReinsError("turn_failed", `A hook refused the prompt: ${checked.refusal}`);

    let prompt = { text: checked.text, expand: expand && problem === undefined };
    for (let continuations = 0; ; continuations++) {
      this.#prompted = unlessAborted(connection.prompt(prompt), host.signal);
      const ending = await unlessAborted(this.#prompted, this.#stopping.signal);
      this.#prompted = undefined;
      if (ending === "interrupted") return ending;
      // The answer is in, so an agent that exits now does not fail the turn.
      const feedback = await unlessAborted(
        hooks.turnEnd(this.#tally.summary().text, continuations),
        this.#stopping.signal,
      );
      if (feedback === undefined) return ending;
      if (continuations === MOST_CONTINUATIONS) {
        const message = `Hooks have sent the agent back ${MOST_CONTINUATIONS} times, so the turn ends without this: ${feedback}`;
        events.publish({ type: "warning", message });
        return ending;
      }
      await this.#agentIsReady();
      prompt = { text: feedback, expand: false };
    }
  }

  #begin(): void {
    const { runtime } = this.#context;
    // Calls that the agent made by itself between turns end outside this one.
    runtime.ledger.endTurn();
    this.#state = "running";
    runtime.interruptTurn = () => this.stop("interrupted");
    runtime.events.attach((event, size) => {
      this.#tally.add(event);
      this.#queue.push(event, size);
      if (event.type === "retry") this.#onRetry(event);
    });
  }

  #onRetry({ code, message, delayMs = 0 }: EventOf<"retry">): void {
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
    });
    const error = failure && runtime.complete(failure, { result });
    if (error && CLOSES_SESSION.has(error.code)) void closeSession(error);

    events.detach();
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
