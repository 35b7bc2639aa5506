import type { ScriptStep } from "../core/script.ts";
import { Track } from "./steps.ts";

/** A script as the fake agent plays it, and what it has been told. Sessions that share one go on where the last stopped. */
export class Playback {
  readonly prompts: string[] = [];
  /** The sessions that can be resumed, the latest last. Without the list, any can. */
  readonly sessionIds: string[] | undefined;
  track: Track;

  constructor(steps: readonly ScriptStep[], sessionIds?: string[]) {
    this.track = new Track(steps);
    this.sessionIds = sessionIds;
  }
}
