import { after } from "../support/waiting.ts";

/** What the idle clock watches. */
export interface Activity {
  /** When silence began, by `performance.now()`. It lies ahead while the agent has announced a wait. */
  quietSince(): number;
  /** Whether there is a good reason for silence now. */
  excused(): boolean;
}

/** Calls back after `idleMs` of silence with no excuse. It looks only when due, so events cost it nothing. Returns a function that cancels. */
export function watchIdle(idleMs: number, activity: Activity, onIdle: () => void): () => void {
  let excusedAt = performance.now();
  let cancel = after(idleMs, check);
  function check(lastLook = false): void {
    const now = performance.now();
    if (activity.excused()) excusedAt = now;
    const left = Math.max(excusedAt, activity.quietSince()) + idleMs - now;
    if (left > 0) cancel = after(left, check);
    // If the host itself was busy, the agent's output is waiting in the pipe: read it before judging.
    else if (!lastLook) cancel = after(10, () => check(true));
    else onIdle();
  }
  return () => cancel();
}
