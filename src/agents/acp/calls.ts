import type { Host, NativeCall, ToolOffer } from "../../driver/contract.ts";
import { type JsonObject, obj, objects, str } from "../../support/json.ts";
import type { CallState, Profile } from "./profile.ts";
import { describeByKind, resultOf, textIn } from "./tools.ts";

const CANCELLED = { outcome: { outcome: "cancelled" } };

/** Follows a turn's tool calls through their updates, and takes the agent's permission requests to the gate. */
export class Calls {
  /** Set from an interrupt until the next turn. */
  cancelling = false;
  /** The agent's own mode that the caller asked for. */
  nativeMode: string | undefined;
  readonly #host: Host;
  readonly #profile: Profile;
  readonly #tools: readonly ToolOffer[];
  readonly #states = new Map<string, CallState>();

  constructor(host: Host, profile: Profile, tools: readonly ToolOffer[]) {
    this.#host = host;
    this.#profile = profile;
    this.#tools = tools;
  }

  beginTurn(): void {
    this.cancelling = false;
    this.#states.clear();
  }

  update(update: JsonObject): void {
    const state = mergeUpdate(this.#states, update);
    const { status = "pending", kind } = state.fields;
    // The input of a pending call may still be streaming.
    if (status === "pending") return;
    this.#host.events.emit({ type: "tool_call", ...this.#describe(state) });
    if (status === "in_progress" && kind === "execute" && update.sessionUpdate === "tool_call_update" && update.content)
      this.#host.events.emit({ type: "tool_output", callId: state.callId, text: textIn(update) ?? "", isView: true });
    if (status !== "completed" && status !== "failed") return;
    this.#states.delete(state.callId);
    const result = resultOf(state);
    // Agents report a command that was cut short as completed.
    result.isError ||= this.cancelling && kind === "execute";
    if (this.#profile.report) this.#profile.report(result, state);
    else this.#host.events.emit(result);
  }

  /** Answers `session/request_permission`. It never picks an "always" option, which would outlast the gate's say. */
  async decide(params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const state = mergeUpdate(this.#states, obj(params.toolCall));
    state.asked = true;
    const option = (kind: string): unknown => objects(params.options).find((one) => one.kind === kind)?.optionId;
    const objection =
      option("allow_once") === undefined
        ? "The agent offered no way to allow this call just once."
        : this.#profile.objection?.(state);
    const allowed = await this.#allows(this.#describe(state), objection, signal);
    const optionId = option(allowed ? "allow_once" : "reject_once");
    return this.cancelling || optionId === undefined ? CANCELLED : { outcome: { outcome: "selected", optionId } };
  }

  async #allows(call: NativeCall, objection: string | undefined, signal: AbortSignal): Promise<boolean> {
    const host = this.#host;
    if (objection !== undefined) {
      host.events.emit({ type: "tool_call", ...call });
      host.events.emit({ type: "tool_refused", callId: call.callId, reason: objection });
      return false;
    }
    const context = { signal, fixedInput: true };
    const { decision } = await host.calls.gate(call, context);
    if (decision !== "defer") return decision === "allow";
    return (
      this.#profile.runsUnasked?.(call, this.nativeMode) ||
      (await host.calls.approve(call, context)).decision === "allow"
    );
  }

  #describe(state: CallState): NativeCall {
    return this.#profile.describe?.(state) ?? describeByKind(state, this.#tools);
  }
}

/** An update holds only the fields that changed. */
export function mergeUpdate(states: Map<string, CallState>, update: JsonObject): CallState {
  const callId = str(update.toolCallId) ?? "";
  const state = states.get(callId) ?? { callId, fields: {}, firstTitle: update.title, asked: false };
  states.set(callId, state);
  for (const key of ["title", "kind", "status", "content", "locations", "rawInput", "rawOutput", "_meta"]) {
    state.fields[key] = update[key] ?? state.fields[key];
  }
  return state;
}
