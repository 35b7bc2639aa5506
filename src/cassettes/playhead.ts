import { ReinsError } from "../core/errors.ts";
import { type Deferred, deferred, Latch, Pulse, settlesWithin } from "../support/waiting.ts";
import { excerpt } from "./compare.ts";
import { type Entry, isIncoming, type Tape } from "./tape.ts";

/** How much longer than in the recording a turn may take to do what comes next. */
const PATIENCE_MS = 3000;
const LOOK_MS = 250;
const MOST_SHOWN = 5;

export interface PlayContext {
  /** Whether the session is starting or a turn runs, and none of the caller's functions does. */
  waitsForAgent(): boolean;
  /** Ends the session. */
  fail(error: ReinsError): void;
  warn(message: string): void;
}

export interface Player {
  deliver(entry: Entry): void;
  /** Whether the replay may go on without the session doing this again. */
  isOptional(entry: Entry): boolean;
}

/** Resolves once all the promises that are ready have run, and before any timer. */
const settled = (): Promise<void> => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/**
 * Keeps a replay in step. It hands over the incoming entries in order, each only once the session has done all that
 * came before it. The session may do things sooner than it did, since no agent keeps it waiting.
 */
export class Playhead {
  /** Set while there is something to hand over. */
  readonly moving = new Latch();
  readonly #tape: Tape;
  readonly #context: PlayContext;
  readonly #player: Player;
  /** The outgoing entries that have yet to happen, in order. */
  readonly #due: Set<Entry>;
  readonly #awaited = new Map<Entry, Deferred<void>>();
  readonly #changed = new Pulse();
  #paused = false;
  #stopped = false;

  constructor(tape: Tape, context: PlayContext, player: Player) {
    this.#tape = tape;
    this.#context = context;
    this.#player = player;
    this.#due = new Set(tape.entries.filter((entry) => !isIncoming(entry)));
  }

  /** The entries of a kind that have yet to happen, up to the next prompt. */
  due(kind: string): Entry[] {
    const found: Entry[] = [];
    for (const entry of this.#due) {
      if (entry.kind === kind) found.push(entry);
      if (entry.kind === "prompt") break;
    }
    return found;
  }

  /** Takes the first candidate in which `differences` finds none. If there is no such one, the replay fails. */
  take(what: string, actual: unknown, candidates: Entry[], differences: (entry: Entry) => string[]): Entry | undefined {
    if (this.#stopped) return undefined;
    let nearest: string[] | undefined;
    for (const entry of candidates) {
      const found = differences(entry);
      if (found.length === 0) return this.pass(entry);
      if (found.length < (nearest?.length ?? Number.POSITIVE_INFINITY)) nearest = found;
    }
    const lines = nearest?.slice(0, MOST_SHOWN).join("\n");
    this.#diverge(lines ? `the ${what} differs.\n${lines}` : `it has no further ${what}.\n  + ${excerpt(actual)}`);
    return undefined;
  }

  pass(entry: Entry): Entry {
    this.#due.delete(entry);
    this.#changed.fire();
    return entry;
  }

  /** Resolves when all that came before an entry has been handed over. */
  reach(entry: Entry | undefined): Promise<void> | undefined {
    if (entry === undefined) return undefined;
    const reached = deferred();
    this.#awaited.set(entry, reached);
    return reached.promise;
  }

  setPaused(paused: boolean): void {
    this.#paused = paused;
    this.#changed.fire();
  }

  stop(): void {
    this.#stopped = true;
    this.#changed.fire();
    this.moving.set(false);
    for (const reached of this.#awaited.values()) reached.resolve();
  }

  async play(): Promise<void> {
    for (const entry of this.#tape.entries) {
      if (this.#paused || this.#due.has(entry)) await this.#waitFor(entry);
      this.moving.set(!this.#stopped);
      // One entry at a time, so that the session does its work in the recorded order.
      await settled();
      if (this.#stopped) return;
      if (isIncoming(entry)) this.#player.deliver(entry);
      else this.#awaited.get(entry)?.resolve();
    }
  }

  async #waitFor(entry: Entry): Promise<void> {
    const isOptional = this.#player.isOptional(entry);
    const patienceMs = (isOptional ? LOOK_MS : PATIENCE_MS) + (entry.afterMs ?? 0);
    for (let stalledMs = 0; !this.#stopped && (this.#paused || this.#due.has(entry)); ) {
      this.moving.set(isOptional);
      const moved = await settlesWithin(this.#changed.next, LOOK_MS);
      stalledMs = moved || this.#paused || !this.#context.waitsForAgent() ? 0 : stalledMs + LOOK_MS;
      if (stalledMs <= patienceMs) continue;
      if (isOptional) this.pass(entry);
      else if (entry.kind === "end") this.#diverge("the recording ends here, with no further prompt.");
      else
        this.#diverge(
          `the recorded session did this next, and this one did not.\n  - ${entry.kind}: ${excerpt(entry.value)}`,
        );
    }
  }

  #diverge(problem: string): void {
    const cure = "If the change is meant, record it again.";
    this.#context.fail(new ReinsError("replay_diverged", `The replay left ${this.#tape.path}: ${problem}\n${cure}`));
    this.stop();
  }
}

/** The warning for a call that reins would now judge in another way than it did in the recording. */
export function judgedOtherwise({ tool, input }: { tool: string; input: { command?: string } }): string {
  const call = input.command === undefined ? `a call of ${tool}` : `\`${input.command}\``;
  return `reins now judges ${call} in another way than when the cassette was recorded. The recorded decision plays.`;
}
