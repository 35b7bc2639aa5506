import { AsyncLocalStorage } from "node:async_hooks";
import type { ReinsError } from "../core/types.ts";
import type { Connection } from "../driver/contract.ts";
import { deferred, settlesWithin } from "../support/waiting.ts";
import { Caller, type InContext } from "./calls/caller.ts";

/** Each state of a session, and the states that can follow it. */
const NEXT = {
  starting: ["idle", "closing"],
  idle: ["working", "closing"],
  working: ["stopping", "finishing", "closing"],
  /** The turn was stopped, and the agent has yet to end it. After a stop at a limit, the work may go on. */
  stopping: ["working", "finishing", "closing"],
  /** The agent is done, and the turn's last events go out. */
  finishing: ["idle", "closing"],
  closing: ["closed"],
  closed: [],
} as const;
type State = keyof typeof NEXT;

/** How long a close waits for each polite step: the turn's end, then the agent's own clean-up. */
export const POLITE_STEP_MS = 1500;

export interface StoppableTurn {
  /** False once it has been stopped. */
  readonly inProgress: boolean;
  readonly ended: Promise<void>;
  readonly inContext: InContext;
  stop(ending: "interrupted" | ReinsError): void;
}

/** The one owner of a session's state. The first cause to end the session wins, however many race. */
export class Lifecycle {
  readonly #inContextOfStart: InContext = AsyncLocalStorage.snapshot();
  /** Runs a function of the caller's in the async context of the `send` that it belongs to, or else of the start. */
  readonly inContext: InContext = (work) => (this.#turns[0]?.inContext ?? this.#inContextOfStart)(work);
  /** Takes requests only while the session is starting, idle or working. */
  readonly caller = new Caller(this.inContext);
  readonly #ended = new AbortController();
  readonly #closed = deferred<ReinsError>();
  readonly #release: (cause: ReinsError) => Promise<unknown>;
  /** The turn that runs, and one that waits for it. */
  readonly #turns: StoppableTurn[] = [];
  #state: State = "starting";
  #cause: ReinsError | undefined;
  #connection: Connection | undefined;

  /** Fires when the session's agents can no longer be reached. */
  readonly signal: AbortSignal = this.#ended.signal;
  readonly closed = this.#closed.promise;

  constructor(release: (cause: ReinsError) => Promise<unknown>) {
    this.#release = release;
  }

  get state(): State {
    return this.#state;
  }

  get cause(): ReinsError | undefined {
    return this.#cause;
  }

  get lastTurn(): StoppableTurn | undefined {
    return this.#turns.at(-1);
  }

  /** A move that the table lacks changes nothing. That is how a turn ends inside a session that is closing. */
  moveTo(state: State): void {
    if (!(NEXT[this.#state] as readonly State[]).includes(state)) return;
    if (state === "idle" || state === "working") this.caller.resume();
    this.#state = state;
    if (state !== "idle" && state !== "working") this.caller.refuseAll();
  }

  connect(connection: Connection): void {
    this.#connection = connection;
  }

  addTurn(turn: StoppableTurn): void {
    this.#turns.push(turn);
  }

  endTurn(): void {
    this.#turns.shift();
  }

  /** For a denial or a hook that asks to end the turn. Between turns there is none to end. */
  interruptTurn(): void {
    if (this.#state === "working") this.#turns[0]?.stop("interrupted");
  }

  /** Ends the session without the polite steps, for an agent that is dead or of no more use. */
  abandon(cause: ReinsError): Promise<unknown> {
    this.#ended.abort(this.#cause ?? cause);
    return this.close(cause);
  }

  close(cause: ReinsError): Promise<unknown> {
    if (this.#cause === undefined) void this.#shutDown(cause);
    return this.closed;
  }

  async #shutDown(cause: ReinsError): Promise<void> {
    this.#cause = cause;
    const turn = this.lastTurn;
    if (!this.signal.aborted) turn?.stop("interrupted");
    this.moveTo("closing");
    if (!this.signal.aborted) {
      if (turn !== undefined) await settlesWithin(turn.ended, POLITE_STEP_MS);
      if (this.#connection?.close) await settlesWithin(this.#connection.close(), POLITE_STEP_MS);
      this.#ended.abort(cause);
    }
    await this.#release(cause);
    this.moveTo("closed");
    this.#closed.resolve(cause);
  }
}
