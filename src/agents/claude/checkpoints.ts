import type { Host } from "../../driver/contract.ts";
import { isObject, type JsonObject, obj } from "../../support/json.ts";
import { unsupported } from "../../support/problems.ts";
import { Latch } from "../../support/waiting.ts";
import type { ControlChannel } from "./control.ts";
import type { UsageMeter } from "./usage.ts";

/**
 * Keeps usage current under a cap. The stream tells neither the cost nor a subagent's tokens before the
 * turn's end (seen in 2.1.358), so Claude Code is asked for its totals after each model call.
 */
export class Checkpoints {
  readonly #control: ControlChannel;
  readonly #meter: UsageMeter;
  readonly #host: Host;
  /** Set while the main agent's reply streams. */
  readonly #reply = new Latch();

  constructor(control: ControlChannel, meter: UsageMeter, host: Host) {
    this.#control = control;
    this.#meter = meter;
    this.#host = host;
  }

  async start(): Promise<void> {
    const totals = await this.#totals().catch(() => undefined);
    if (totals === undefined) {
      throw unsupported("This version of Claude Code tells no usage during a turn, so a cap cannot be kept.");
    }
    this.#meter.pollFrom(totals);
  }

  watch(frame: JsonObject): void {
    const step = frame.parent_tool_use_id ? undefined : obj(frame.event).type;
    if (step === "message_start") this.#reply.set(true);
    if (step === "message_stop" || frame.type === "result" || frame.subtype === "api_retry") this.#reply.set(false);
    if (step === "message_stop" || frame.subtype === "task_notification") void this.#report();
  }

  /** A tool starts while the reply that called it still streams, and that reply may be the one to pass the cap. */
  async beforeTool(isMain: boolean): Promise<void> {
    if (isMain) await this.#reply.cleared();
    await this.#report();
  }

  async beforeModel(): Promise<boolean> {
    await this.#report();
    return this.#host.calls.mayCallModel();
  }

  async #report(): Promise<void> {
    try {
      for (const event of this.#meter.poll(await this.#totals())) this.#host.events.emit(event);
    } catch {
      if (!this.#host.signal.aborted)
        this.#host.process.lose("Claude Code stopped telling its usage, so the cap cannot be kept.");
    }
  }

  async #totals(): Promise<JsonObject> {
    const totals = obj((await this.#control.request("get_usage", { skip_behaviors: true })).session).model_usage;
    if (!isObject(totals)) throw new Error("The reply has no totals");
    return totals;
  }
}
