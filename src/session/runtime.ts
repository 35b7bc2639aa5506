import { type ErrorCode, ReinsError } from "../core/errors.ts";
import type { TurnResult } from "../core/types.ts";
import type { Connection, Link } from "../driver/contract.ts";
import { preloadAdvice } from "../process/node-programs.ts";
import { messageOf } from "../support/errors.ts";
import { onAbort } from "../support/waiting.ts";
import type { Spending } from "./budget/spending.ts";
import { Answers } from "./calls/answers.ts";
import { CallLedger } from "./calls/call-ledger.ts";
import type { Confinement } from "./calls/confinement.ts";
import { HookRunner } from "./calls/hook-runner.ts";
import type { Backpressure } from "./events/backpressure.ts";
import type { EventStream } from "./events/event-stream.ts";
import type { Secrets } from "./events/secrets.ts";
import { liveLink } from "./launcher.ts";
import type { Lifecycle } from "./lifecycle.ts";
import type { Parts } from "./parts.ts";
import type { Plan } from "./plan/plan.ts";
import type { Prepared } from "./plan/prepare.ts";

const QUOTED_LINES = 12;

/** One agent of a session, with the parts that last as long as its process. The session's own are repeated for convenience. */
export class Runtime {
  readonly life: Lifecycle;
  readonly secrets: Secrets;
  readonly events: EventStream;
  readonly spending: Spending;
  readonly backpressure: Backpressure;

  readonly answers = new Answers();
  readonly plan: Plan;
  readonly ledger: CallLedger;
  readonly hooks: HookRunner;
  readonly link: Link;
  readonly #parts: Parts;
  readonly #ended = new AbortController();
  /** Fires when this agent can no longer be reached. */
  readonly signal: AbortSignal = this.#ended.signal;
  isStarting = true;
  confinement: Confinement | undefined;
  /** Gives up the claim on the session's id. */
  unclaim: (() => void) | undefined;
  /** Reports the start of an agent that has yet to take over. */
  announce: (() => void) | undefined;
  #connection: Connection | undefined;
  #stopped: Promise<void> | undefined;

  constructor(parts: Parts, { plan, hooks, cassette }: Prepared) {
    const { life, events, secrets } = parts;
    const { driver, driverOptions } = plan;
    this.#parts = parts;
    this.life = life;
    this.secrets = secrets;
    this.events = events;
    this.spending = parts.spending;
    this.backpressure = parts.backpressure;
    this.plan = plan;
    this.hooks = new HookRunner(hooks, plan, life, events);
    this.ledger = new CallLedger(plan, parts, this.hooks, (...result) => this.confinement?.after(...result));
    const live = liveLink(plan, {
      signal: this.signal,
      drained: () => parts.backpressure.drained(),
      onTooLong: () => events.skippedFrame(),
    });
    this.link =
      cassette?.(live, {
        secrets: () => secrets.values,
        waitsForAgent: () => (this.isStarting || life.lastTurn !== undefined) && !life.caller.busy && !this.hooks.busy,
        warn: (message) => events.warn(message),
        fail: (error) => void life.abandon(error),
      }) ?? live;
    parts.running.add(this);
    onAbort(life.signal, () => this.#ended.abort(life.signal.reason));

    void this.link.ended.then((how) => {
      if (!this.isStarting) return this.lose(`${driver.displayName} ${how}.`);
      const explained = driver.explainExit?.(this.#lastOutput, driverOptions);
      void this.fail(explained ?? this.failure("start_failed", `${driver.displayName} ${how} while starting.`));
    });
  }

  get isAtWork(): boolean {
    return this.#parts.agent === this;
  }

  get connection(): Connection {
    if (this.#connection === undefined) throw new Error("The agent has not started.");
    return this.#connection;
  }

  set connection(connection: Connection) {
    this.#connection = connection;
  }

  /** Gives the agent up. If it is the one at work, that ends the session. */
  fail(cause: ReinsError): Promise<unknown> {
    return this.isAtWork ? this.life.abandon(cause) : this.stop(cause);
  }

  /** The same for an agent that has died, or can no longer be reached. */
  lose(message: string): void {
    void this.fail(this.failure(this.isStarting ? "start_failed" : "agent_crashed", message));
  }

  /** Stops the processes, removes the private files and endpoints, and runs the last hooks. */
  stop(cause: ReinsError): Promise<void> {
    this.#ended.abort(cause);
    this.#stopped ??= this.#release(cause);
    return this.#stopped;
  }

  /** An error for an agent that died or fell silent, which quotes its last words. */
  failure(code: ErrorCode, message: string): ReinsError {
    // The frames of a stack would crowd out the line that says what went wrong.
    const lines = this.#lastOutput.split("\n").filter((line) => !/^\s+at .*(:\d+:\d+|<anonymous>)/.test(line));
    const quoted = lines.slice(-QUOTED_LINES).join("\n").slice(-2000);
    const said = `${message}${preloadAdvice(this.plan.driverOptions, this.#lastOutput)}`;
    return this.complete(new ReinsError(code, quoted === "" ? said : `${said} Its last output:\n${quoted}`));
  }

  /** The error as the caller gets it: with the end of stderr, and without secrets. */
  complete(error: ReinsError, details: { result?: TurnResult } = {}): ReinsError {
    const { code, retryable, retryAt, cause } = error;
    const stderr = this.secrets.mask(this.link.stderr) || undefined;
    // A driver's own error can quote a frame, so it is kept only when it is clean.
    const leaks = cause instanceof Error && this.secrets.occurIn(cause.message + JSON.stringify({ ...cause }));
    const { message, parts, problems } = this.secrets.maskOwn({
      ...error,
      message: error.message,
      cause: undefined,
      result: undefined,
    });
    const facts = { problems, retryable, retryAt, stderr, cause: leaks ? undefined : cause, ...details };
    return new ReinsError(code, { message, parts }, facts);
  }

  /** The end of what the agent printed that was not a frame. */
  get #lastOutput(): string {
    return this.secrets.mask([this.events.noise.toString(), this.link.stderr].filter(Boolean).join("\n"));
  }

  async #release({ code }: ReinsError): Promise<void> {
    await this.backpressure.liftFor(this.link.stop()).catch((error: unknown) => {
      if (error instanceof ReinsError && error.code === "invalid_file") this.#parts.unsaved = error;
      this.events.warn(messageOf(error));
    });
    await this.confinement?.close().catch((error: unknown) => this.events.warn(messageOf(error)));
    this.unclaim?.();
    await this.hooks.release(code);
    this.#parts.running.delete(this);
  }
}
