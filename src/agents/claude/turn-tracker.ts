import type { Ending, Finish } from "../../driver/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import { type JsonObject, strings } from "../../support/json.ts";
import { type Deferred, deferred } from "../../support/waiting.ts";

interface OpenTurn {
  uuid: string;
  done: Deferred<Finish>;
  started: boolean;
  /** Messages that were added to it, and that no result has answered. One that comes late gets a result of its own. */
  steering: Set<unknown>;
  hasBackgroundAgents: boolean;
  ending?: Ending;
}

/**
 * Finds the end of a turn. One prompt is not one result: a background subagent outlives the first,
 * and Claude Code then starts a turn by itself, which holds the real answer.
 */
export class TurnTracker {
  #turn: OpenTurn | undefined;
  #busy: Deferred<void> | undefined;

  /** Resolves when Claude Code is doing nothing. */
  async idle(): Promise<void> {
    await this.#busy?.promise;
  }

  begin(uuid: string): Promise<Finish> {
    this.#turn = { uuid, done: deferred(), started: false, steering: new Set(), hasBackgroundAgents: false };
    return this.#turn.done.promise;
  }

  get takesInput(): boolean {
    return this.#turn !== undefined && (this.#turn.ending ?? "completed") === "completed";
  }

  add(uuid: string): void {
    this.#turn?.steering.add(uuid);
  }

  /** `verdict` judges a result frame. Returns whether work goes on for a turn that has failed. */
  watch(frame: JsonObject, verdict: (result: JsonObject) => Ending): boolean {
    const turn = this.#turn;
    if (frame.subtype === "session_state_changed") {
      if (frame.state !== "idle") this.#busy ??= deferred();
      else this.#becomeIdle();
    } else if (turn === undefined) {
      return false;
    } else if (frame.type === "command_lifecycle" && frame.command_uuid === turn.uuid) {
      turn.started ||= frame.state === "started";
      // A prompt that is cancelled in the queue gets no result.
      if (frame.state === "cancelled" && !turn.started) this.#end("interrupted");
    } else if (frame.type === "command_lifecycle" && frame.state === "cancelled") {
      if (turn.steering.delete(frame.command_uuid)) this.#endIfDone(turn);
    } else if (frame.subtype === "task_started") {
      turn.hasBackgroundAgents ||= frame.task_type !== "local_bash";
    } else if (frame.type === "result") {
      const uuids = strings(frame.user_message_uuids);
      const answersOurs = uuids.includes(turn.uuid) || (uuids.length === 0 && frame.origin === undefined);
      if (!answersOurs && turn.ending === undefined) return false;
      if (!(turn.ending instanceof ReinsError)) turn.ending = verdict(frame);
      for (const uuid of uuids) turn.steering.delete(uuid);
      return !this.#endIfDone(turn) && turn.ending instanceof ReinsError;
    }
    return false;
  }

  #becomeIdle(): void {
    this.#busy?.resolve();
    this.#busy = undefined;
    if (this.#turn !== undefined) this.#endIfDone(this.#turn);
  }

  #endIfDone({ ending, steering, hasBackgroundAgents }: OpenTurn): boolean {
    if (ending === undefined || steering.size > 0 || (hasBackgroundAgents && this.#busy !== undefined)) return false;
    this.#end(ending);
    return true;
  }

  #end(ending: Ending): void {
    if (ending instanceof ReinsError) this.#turn?.done.reject(ending);
    else this.#turn?.done.resolve(ending);
    this.#turn = undefined;
  }
}
