import { setTimeout as delay } from "node:timers/promises";
import type { DriverEvent, Host } from "../../../driver/contract.ts";
import { type JsonObject, str } from "../../../support/json.ts";
import type { ControlChannel } from "../control.ts";

const POLL_MS = 250;

/** Whether a reply holds a command's output, whose end may be half a secret. */
export function isTaskOutput(reply: JsonObject): boolean {
  return reply.total_bytes !== undefined && reply.output !== undefined;
}

/**
 * Claude Code does not send a running command's output. After some seconds it makes the command a task, whose last
 * 8 KiB can be asked for (seen in 2.1.358).
 */
export class TaskOutput {
  readonly #control: ControlChannel;
  readonly #host: Host;
  /** The shell calls that have no result yet. */
  readonly #running = new Set<string>();

  constructor(control: ControlChannel, host: Host) {
    this.#control = control;
    this.#host = host;
  }

  /** Sees each of the driver's events. */
  see(event: DriverEvent): void {
    if (event.type === "tool_call" && event.nativeTool === "Bash" && !event.nativeInput.run_in_background)
      this.#running.add(event.callId);
    else if (event.type === "tool_result" || event.type === "tool_refused") this.#running.delete(event.callId);
  }

  /** Sees each frame. */
  watch({ subtype, task_id: taskId, tool_use_id: callId }: JsonObject): void {
    if (subtype !== "task_started" || this.#host.playsFormat1) return;
    // An older version refuses the request. The result has all the output anyway.
    this.#follow(taskId, str(callId) ?? "").catch(() => {});
  }

  async #follow(taskId: unknown, callId: string): Promise<void> {
    const { events, signal } = this.#host;
    while (this.#running.has(callId)) {
      const { output } = await this.#control.request("get_task_output", { task_id: taskId });
      if (this.#running.has(callId))
        events.emit({ type: "tool_output", callId, text: str(output) ?? "", isView: true });
      await delay(POLL_MS, undefined, { signal, ref: false });
      await events.drained();
    }
  }
}
