import type { SessionOptions, Turn, TurnEvent, TurnResult } from "../../index.ts";
import { messageOf } from "../../support/errors.ts";
import { after } from "../../support/waiting.ts";
import type { Interrupts } from "./interrupts.ts";
import type { Run, WireEvent } from "./run.ts";
import { clipped, custom, ending, Translator } from "./translator.ts";

/** Calls that the model made together are asked about together, if they reach the gate within this time. */
const GATHER_MS = 25;

export interface RelayOptions {
  options: SessionOptions;
  interrupts: Interrupts;
  idleSessionMs: number;
  onEvent(event: TurnEvent): void;
}

/** Carries one turn into one run after another. Between two runs the turn's events wait, and a long wait pauses the agent. */
export class Relay {
  readonly turn: Turn;
  /** The turn is over, though its last events may still wait for a run. */
  isOver = false;
  /** A run has had its last event. */
  hasEnded = false;
  readonly #given: RelayOptions;
  readonly #events: AsyncIterator<TurnEvent>;
  readonly #translator: Translator;
  #next: Promise<IteratorResult<TurnEvent>> | undefined;
  #run: Run | undefined;

  constructor(turn: Turn, given: RelayOptions) {
    this.turn = turn;
    this.#given = given;
    void turn.result.catch(() => {}).then(() => (this.isOver = true));
    this.#events = turn[Symbol.asyncIterator]();
    this.#translator = new Translator(turn.id, (event) => this.#run?.push(event));
  }

  /** Fills the run until the turn ends or needs an answer. Resolves with the event that ends the run. */
  async fill(run: Run): Promise<WireEvent> {
    const { interrupts, options, idleSessionMs, onEvent } = this.#given;
    let wake: ((step?: IteratorResult<TurnEvent>) => void) | undefined;
    let cancelTimer: (() => void) | undefined;
    // The loop takes all waiting events before any timer fires, so an interrupt follows the call that it is about.
    interrupts.onOpen = (): void => {
      cancelTimer ??= after(GATHER_MS, () => wake?.());
    };
    if (interrupts.isWaiting) interrupts.onOpen();
    this.#run = run;
    try {
      for (;;) {
        const step = await new Promise<IteratorResult<TurnEvent> | undefined>((resolve, reject) => {
          wake = resolve;
          this.#next ??= this.#events.next();
          this.#next.then(resolve, reject);
        });
        if (step !== undefined) {
          this.#next = undefined;
          const event: TurnEvent = step.value;
          onEvent(event);
          if (event.type === "result") return await this.#end(run, event.result);
          this.#translator.add(event);
        } else if (interrupts.isWaiting) break;
        else cancelTimer = undefined;
      }
      this.#translator.endRun("suspended");
      const answerMs = options.timeouts?.permissionMs ?? Number.POSITIVE_INFINITY;
      const open = interrupts.describe((id) => this.#translator.toolCallId(id), answerMs, Date.now() + idleSessionMs);
      return { type: "RUN_FINISHED", outcome: { type: "interrupt", interrupts: open } };
    } finally {
      cancelTimer?.();
      [interrupts.onOpen, this.#run] = [undefined, undefined];
    }
  }

  async #end(run: Run, result: TurnResult): Promise<WireEvent> {
    this.hasEnded = true;
    this.#translator.endRun("success");
    if (this.#given.options.snapshots && result.changedFiles.length > 0) {
      try {
        run.push(custom("diff", { diff: clipped(await this.turn.diff()) }));
      } catch (error) {
        run.push(custom("warning", { message: `The turn's diff could not be made. ${messageOf(error)}` }));
      }
    }
    return ending(result);
  }
}
