import { setTimeout as delay } from "node:timers/promises";
import { Follower } from "../../../files/follow.ts";
import { obj, parseObject, str } from "../../../support/json.ts";

/** How long the transcript may lag behind a call. */
const LAG_MS = 2000;
const POLL_MS = 25;

/** Finds the plan's file. Its name is random, and before it exists only the transcript tells it (seen in 2.1.358). */
export class PlanFile {
  #transcript: { path: string; file: Follower } | undefined;
  #path: string | undefined;

  async find(transcriptPath: string, signal: AbortSignal): Promise<string | undefined> {
    if (this.#transcript?.path !== transcriptPath) {
      this.#transcript = { path: transcriptPath, file: new Follower(transcriptPath, (line) => this.#see(line)) };
      this.#path = undefined;
    }
    const { file } = this.#transcript;
    const deadline = performance.now() + LAG_MS;
    while (!signal.aborted) {
      const hasMore = file.read();
      if (!hasMore && (this.#path !== undefined || performance.now() > deadline)) break;
      await delay(hasMore ? 0 : POLL_MS);
    }
    return this.#path;
  }

  #see(line: string): void {
    if (!line.includes('"plan_mode"')) return;
    const { type, planFilePath } = obj(parseObject(line)?.attachment);
    if (type === "plan_mode") this.#path = str(planFilePath) ?? this.#path;
  }
}
