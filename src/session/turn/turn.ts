import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { ReinsError } from "../../core/errors.ts";
import type { Turn, TurnEvent, TurnResult, UndoOptions } from "../../core/types.ts";
import type { Ending, EventOf, Finish } from "../../driver/contract.ts";
import { asReinsError, toFailure } from "../../support/errors.ts";
import { compact } from "../../support/json.ts";
import { refuse } from "../../support/problems.ts";
import { after, deferred, inSeconds, onAbort } from "../../support/waiting.ts";
import { EventLog } from "../events/event-log.ts";
import { EventQueue } from "../events/event-queue.ts";
import type { Parts } from "../parts.ts";
import { assertCapable } from "../plan/plan.ts";
import { Conversation } from "./conversation.ts";
import { drain } from "./drain.ts";
import { IdleClock } from "./idle-clock.ts";
import { Recording } from "./recording.ts";
import { readerProblems, type TurnRequest, textProblems } from "./request.ts";
import { Retries } from "./retries.ts";
import { Tally } from "./tally.ts";

const CLOSES_SESSION = new Set(["auth", "agent_crashed"]);

/** Runs one turn to its one ending. */
export class RunningTurn implements Turn {
  readonly id = randomUUID();
  readonly #parts: Parts;
  readonly #queue: EventQueue;
  readonly #log = new EventLog();
  readonly #tally = new Tally();
  readonly #result = deferred<TurnResult>();
  readonly #ended = deferred();
  readonly inContext = AsyncLocalStorage.snapshot();
  readonly result = this.#result.promise;
  readonly ended = this.#ended.promise;
  /** Its reason is the ending that the stop asks for. */
  readonly #stopping = new AbortController();
  readonly #cleanUps: (() => void)[] = [];
  readonly #startedAt = performance.now();
  #state: "waiting" | "running" | "ended" = "waiting";
  readonly #begun = deferred();
  readonly #conversation: Conversation;
  readonly #recording: Recording;
  readonly #retries = new Retries();

  constructor(parts: Parts, request: TurnRequest) {
    this.#parts = parts;
    const { backpressure, agent, life } = parts;
    this.#recording = new Recording(parts, this.id);
    this.#queue = new EventQueue({ onBacklog: (full) => backpressure.setFull(full), onLeave: () => this.interrupt() });
    const { signal, timeoutMs = agent.plan.options.timeouts?.turnMs } = request.options;
    this.#conversation = new Conversation(parts, request, this.#tally, this.#stopping.signal);
    this.#cleanUps.push(
      onAbort(signal, () => this.stop(new ReinsError("aborted", "The turn was aborted.", { cause: signal?.reason }))),
      after(timeoutMs, () => {
        const why = this.#retries.last === undefined ? "" : ` The agent was retrying after: ${this.#retries.last}`;
        const message = `The turn did not finish within its limit of ${inSeconds(timeoutMs ?? 0)}.${why}`;
        this.stop(new ReinsError("timeout", message));
      }),
    );
    void this.#run(life.lastTurn?.ended);
    life.addTurn(this);
  }

  /** Whether another turn must be refused. One that follows a turn that is stopping only waits for it. */
  get inProgress(): boolean {
    return this.#state !== "ended" && !this.#stopping.signal.aborted;
  }

  [Symbol.asyncIterator](): AsyncIterator<TurnEvent> {
    return this.#queue.attach();
  }

  events(options: Parameters<Turn["events"]>[0] = {}): AsyncIterableIterator<TurnEvent> {
    refuse(readerProblems(options));
    this.#queue.isUnlikely = true;
    return this.#log.read(options.after ?? 0, options.signal);
  }

  interrupt(): Promise<void> {
    this.stop("interrupted");
    return this.ended;
  }

  async steer(text: string): Promise<void> {
    const runtime = this.#parts.agent;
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

  diff(): Promise<string> {
    return this.#recording.diff();
  }

  undo(options: UndoOptions = {}): Promise<string[]> {
    return this.#recording.undo(options);
  }

  /** Ends the turn early. The first reason wins. */
  stop(ending: "interrupted" | ReinsError): void {
    if (!this.inProgress) return;
    if (this.#state === "running") this.#parts.life.moveTo("stopping");
    this.#stopping.abort(ending);
  }

  async #run(previous: Promise<void> | undefined): Promise<void> {
    const parts = this.#parts;
    const { recorder, continuity, spending } = parts;
    const [conversation, stopping] = [this.#conversation, this.#stopping.signal];
    // Waiting also lets the caller attach its iterator before the first event.
    await previous;
    const clock = new IdleClock(parts, this.#retries, (error) => this.stop(error));
    this.#cleanUps.push(clock.cancel);

    let ending = await this.#attempt(async () => {
      await conversation.agentIsReady();
      if (recorder) {
        await clock.excuse(this.#recording.begin(recorder, stopping));
        stopping.throwIfAborted();
      }
      this.#begin();
      return conversation.run(this.#recording.notice);
    });
    while (this.#state === "running" && !stopping.aborted && continuity?.mayRelieve(ending)) {
      const failure = ending;
      const planted = await this.#clearUp();
      ending = await this.#attempt(async () => {
        const relief = planted ? undefined : await clock.excuse(continuity.relieve(failure, stopping));
        if (relief === undefined) throw planted ?? failure;
        this.#retries.reset();
        return conversation.carryOn(relief);
      });
      if (ending === failure) break;
    }
    conversation.isOver = true;
    // The denials of the calls that were held belong to this turn.
    if (spending.stopped) await parts.agent.answers.delivered(true);
    if (this.#state === "waiting") this.#begin();
    const planted = parts.agent.confinement && (await parts.agent.confinement.endTurn());
    await this.#finish(ending instanceof ReinsError ? ending : (planted ?? ending));
  }

  /** Has the agent at work do its part of the turn. It is idle afterwards. */
  async #attempt(work: () => Promise<Finish>): Promise<Ending> {
    const { life, backpressure } = this.#parts;
    const stopping = this.#stopping.signal;
    try {
      return await work();
    } catch (error) {
      const { prompted, wasCutShort } = this.#conversation;
      this.#conversation.prompted = undefined;
      const failure = asReinsError(error, "turn_failed", "The turn failed");
      // A driver may take the end of a replay for a fault of the agent's.
      if (life.cause?.code === "replay_diverged" && !stopping.aborted) return life.cause;
      const ending: Ending = stopping.aborted ? stopping.reason : failure;
      if (prompted && (stopping.aborted || wasCutShort)) await backpressure.liftFor(drain(this.#parts.agent, prompted));
      return stopping.aborted ? stopping.reason : ending;
    }
  }

  /** Ends what a failed attempt left open, so that the turn can go on. Resolves with a failure that forbids that. */
  async #clearUp(): Promise<ReinsError | undefined> {
    const { life, events, agent } = this.#parts;
    life.moveTo("stopping");
    await agent.answers.delivered();
    for (const block of this.#tally.unfinishedBlocks()) events.publish(block);
    agent.ledger.endTurn();
    this.#tally.carryOn();
    const planted = await agent.confinement?.endTurn();
    if (this.inProgress) life.moveTo("working");
    return planted;
  }

  #begin(): void {
    const { agent, life, events } = this.#parts;
    // Calls that the agent made by itself between turns end outside this one.
    agent.ledger.endTurn();
    this.#state = "running";
    this.#begun.resolve();
    life.moveTo("working");
    events.attach(this.id, (event, size, plain) => {
      this.#tally.add(event, plain);
      this.#log.push(event, size);
      this.#queue.push(event, size);
      if (event.type === "retry") this.#onRetry(event);
      else if (event.type === "usage") this.#retries.last = undefined;
    });
  }

  #onRetry(event: EventOf<"retry">): void {
    const { continuity, life } = this.#parts;
    const hopeless = this.#retries.add(event);
    if (hopeless === undefined || continuity?.isRelieving) return;
    if (continuity?.mayRelieve(hopeless) && this.#conversation.cutShort(hopeless)) life.moveTo("stopping");
    else this.stop(hopeless);
  }

  async #finish(ending: Ending): Promise<void> {
    const { agent: runtime, recorder } = this.#parts;
    const { events, life, ledger, plan } = runtime;
    for (const cleanUp of this.#cleanUps) cleanUp();
    const waited = life.caller.busy;
    life.moveTo("finishing");
    // Lets withdrawn requests report their denials inside this turn.
    if (waited) await runtime.answers.delivered();
    await runtime.hooks.endTurn();
    const edited = this.#tally.summary().changedFiles;
    const recorded = recorder && {
      changedFiles: await this.#recording.end(recorder, edited, this.#conversation.hasSpoken),
    };
    this.#state = "ended";
    for (const block of this.#tally.unfinishedBlocks()) events.publish(block);
    ledger.endTurn();
    if (ending === "completed") runtime.spending.turnCompleted();
    const answer = ending === "completed" && { text: runtime.secrets.mask(this.#tally.answer) };
    if (answer && answer.text === "" && this.#tally.summary().text !== "")
      events.warn(
        "The agent said nothing after its last tool call, so the turn has no answer. Its earlier remarks are in `messages`.",
      );

    const failure = ending instanceof ReinsError ? runtime.complete(ending) : undefined;
    const { sessionId, agentVersion, model } = runtime.connection.info;
    const result: TurnResult = compact({
      status: ending instanceof ReinsError ? "failed" : ending,
      error: failure && toFailure(failure),
      agent: plan.options.agent,
      agentVersion,
      model,
      sessionId,
      turnId: this.id,
      durationMs: Math.round(performance.now() - this.#startedAt),
      ...this.#tally.summary(),
      ...answer,
      ...recorded,
      output: ending === "completed" ? this.#conversation.output : undefined,
    });
    const error = failure && runtime.complete(failure, { result });
    const fatal = error && CLOSES_SESSION.has(error.code) ? error : runtime.spending.stopped;
    if (fatal) void life.abandon(fatal);

    // A listener hears the result in this turn's async context, and may send the next prompt at once.
    life.moveTo("idle");
    events.publish({ type: "result", result });
    life.endTurn();
    this.#queue.end(error);
    if (error) this.#result.reject(error);
    else this.#result.resolve(result);
    this.#ended.resolve();
  }
}
