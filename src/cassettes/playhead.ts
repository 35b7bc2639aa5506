import { ReinsError } from "../core/errors.ts";
import { obj } from "../support/json.ts";
import { type Deferred, deferred, settlesWithin } from "../support/waiting.ts";
import { differences, excerpt } from "./compare.ts";
import { asJson, type Entry, isIncoming, settled, type Tape } from "./format.ts";
import type { Machine } from "./privacy/placeholders.ts";

/** How much longer than in the recording a turn may take to do what comes next. */
const PATIENCE_MS = 3000;
const LOOK_MS = 250;
const MOST_SHOWN = 5;

export interface PlayContext {
  /** Whether a turn runs, and none of the caller's functions does. */
  waitsForAgent(): boolean;
  /** Ends the session. */
  fail(error: ReinsError): void;
}

function missed({ kind, value }: Entry): string {
  if (kind === "end") return "the recording ends here, with no further prompt.";
  return `the recorded session did this next, and this one did not.\n  - ${kind}: ${excerpt(value)}`;
}

/**
 * Keeps a replay in step. It hands over the incoming entries in order, each only once the session has done all that
 * came before it. The session may do things sooner than it did, since no agent keeps it waiting.
 */
export class Playhead {
  readonly #tape: Tape & { path: string };
  readonly #machine: Machine;
  readonly #context: PlayContext;
  /** The outgoing entries that have yet to happen, in order. */
  readonly #due: Set<Entry>;
  readonly #awaited = new Map<Entry, Deferred<void>>();
  #changed = deferred();
  #paused = false;
  #stopped = false;

  constructor(tape: Tape & { path: string }, machine: Machine, context: PlayContext, deliver: (entry: Entry) => void) {
    this.#tape = tape;
    this.#machine = machine;
    this.#context = context;
    this.#due = new Set(tape.entries.filter((entry) => !isIncoming(entry)));
    void this.#play(deliver);
  }

  /** Finds the entry for what the session has just done. If there is none, the replay fails. */
  take(kind: Entry["kind"], value: unknown, id?: number): Entry | undefined {
    if (this.#stopped) return undefined;
    const actual = asJson(value);
    let nearest: string[] | undefined;
    for (const entry of this.#due) {
      if (entry.kind !== kind || (id !== undefined && entry.id !== id)) continue;
      const recorded = kind === "observe" ? { name: obj(entry.value).name } : entry.value;
      const found = differences(recorded, actual, this.#machine, this.#tape.recordedBy);
      if (found.length === 0) {
        this.#due.delete(entry);
        this.#changed.resolve();
        return entry;
      }
      if (found.length < (nearest?.length ?? Number.POSITIVE_INFINITY)) nearest = found;
      if (kind === "prompt") break;
    }
    const what = kind === "send" ? "frame" : kind;
    const lines = nearest?.slice(0, MOST_SHOWN).join("\n");
    this.#diverge(lines ? `the ${what} differs.\n${lines}` : `it has no further ${what}.\n  + ${excerpt(actual)}`);
    return undefined;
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
    this.#changed.resolve();
  }

  stop(): void {
    this.#stopped = true;
    this.#changed.resolve();
    for (const reached of this.#awaited.values()) reached.resolve();
  }

  async #play(deliver: (entry: Entry) => void): Promise<void> {
    for (const entry of this.#tape.entries) {
      for (let stalledMs = 0; !this.#stopped && (this.#paused || this.#due.has(entry)); ) {
        this.#changed = deferred();
        const moved = await settlesWithin(this.#changed.promise, LOOK_MS);
        stalledMs = moved || this.#paused || !this.#context.waitsForAgent() ? 0 : stalledMs + LOOK_MS;
        if (stalledMs > PATIENCE_MS + (entry.afterMs ?? 0)) this.#diverge(missed(entry));
      }
      await settled();
      if (this.#stopped) return;
      if (isIncoming(entry)) deliver(entry);
      else this.#awaited.get(entry)?.resolve();
    }
  }

  #diverge(problem: string): void {
    const cure = "If the change is meant, record it again.";
    this.#context.fail(new ReinsError("replay_diverged", `The replay left ${this.#tape.path}: ${problem}\n${cure}`));
    this.stop();
  }
}
