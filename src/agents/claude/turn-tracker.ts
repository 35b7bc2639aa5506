import { ReinsError } from "../../core/errors.ts";
import type { Ending, Finish } from "../../driver/contract.ts";
import { OpenTurn } from "../../driver/kit/turn.ts";
import { type JsonObject, strings } from "../../support/json.ts";
import { Latch } from "../../support/waiting.ts";

class Turn extends OpenTurn {
  uuid = "";
  /** Messages that were added to it, and that no result has answered. One that comes late gets a result of its own. */
  readonly steering = new Set<unknown>();
  hasBackgroundAgents = false;
  ending?: Ending;
}

/**
 * Finds the end of a turn. One prompt is not one result: a background subagent outlives the first,
 * and Claude Code then starts a turn by itself, which holds the real answer.
 */
export class TurnTracker {
  /** Set while Claude Code is doing anything. */
  readonly busy = new Latch();
  #turn: Turn | undefined;

  begin(uuid: string): Promise<Finish> {
    this.#turn = Object.assign(new Turn(), { uuid });
    return this.#turn.ended;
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
      this.busy.set(frame.state !== "idle");
      if (frame.state === "idle" && turn !== undefined) this.#endIfDone(turn);
    } else if (turn === undefined) {
      return false;
    } else if (frame.type === "command_lifecycle" && frame.command_uuid === turn.uuid) {
      turn.begun ||= frame.state === "started";
      // A prompt that is cancelled in the queue gets no result.
      if (frame.state === "cancelled" && !turn.begun) this.#end("interrupted");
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

  #endIfDone({ ending, steering, hasBackgroundAgents }: Turn): boolean {
    if (ending === undefined || steering.size > 0 || (hasBackgroundAgents && this.busy.isSet)) return false;
    this.#end(ending);
    return true;
  }

  #end(ending: Ending): void {
    this.#turn?.end(ending);
    this.#turn = undefined;
  }
}
