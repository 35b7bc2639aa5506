import { ReinsError } from "../../core/errors.ts";
import type { UndoOptions } from "../../core/types.ts";
import type { Recorder } from "../../snapshots/recorder.ts";
import { messageOf } from "../../support/errors.ts";
import { invalidOptions, say } from "../../support/problems.ts";
import type { Parts } from "../parts.ts";

/** The snapshots of one turn. */
export class Recording {
  /** What the agent must be told of undone turns. */
  notice: string | undefined;
  readonly #parts: Parts;
  readonly #turnId: string;
  #state: "unbegun" | "begun" | "skipped" | "ended" = "unbegun";

  constructor(parts: Parts, turnId: string) {
    this.#parts = parts;
    this.#turnId = turnId;
  }

  /** A turn that could not be undone must not begin, so this rejects if the snapshot fails. */
  async begin(recorder: Recorder, signal: AbortSignal): Promise<void> {
    const { sessionId } = this.#parts.agent.connection.info;
    this.notice = await recorder.begin(this.#turnId, sessionId, signal);
    this.#state = "begun";
  }

  /** Resolves with every path that the turn changed. `edited` are those that its edit tools reported. */
  async end(recorder: Recorder, edited: string[], wasPrompted: boolean): Promise<string[]> {
    const { life, events, secrets, agent } = this.#parts;
    try {
      if (this.#state === "unbegun") return edited;
      // The commands of an agent that died may still be writing.
      if (life.signal.aborted) await life.closed;
      const turn = { turnId: this.#turnId, sessionId: agent.connection.info.sessionId };
      const { changedFiles, warning } = await recorder.end(turn, edited, wasPrompted);
      if (warning !== undefined) events.warn(warning);
      return [...new Set([...edited, ...secrets.mask(changedFiles)])];
    } catch (error) {
      events.warn(
        `The end of the turn was not recorded, so changedFiles may lack some, and undo needs force. ${messageOf(error)}`,
      );
      return edited;
    } finally {
      this.#state = this.#state === "unbegun" ? "skipped" : "ended";
    }
  }

  async diff(): Promise<string> {
    return this.#recorder()?.diff(this.#turnId) ?? "";
  }

  async undo(options: UndoOptions): Promise<string[]> {
    return this.#recorder()?.undo(this.#turnId, options) ?? [];
  }

  /** Nothing, for a turn that ended before it began. */
  #recorder(): Recorder | undefined {
    const { recorder } = this.#parts;
    if (recorder === undefined)
      throw invalidOptions(say`This turn was not recorded. Start the session with {snapshots}.`);
    if (this.#state === "unbegun" || this.#state === "begun")
      throw new ReinsError("turn_in_progress", "The turn is still running. Await it, or interrupt it, first.");
    return this.#state === "ended" ? recorder : undefined;
  }
}
