import type { AgentEvent, EventOf } from "../core/events.ts";
import type { DriverEvent } from "../driver/host.ts";
import type { DecidedBy } from "../core/permissions.ts";
import { absolutePath, describeCall, type NativeCall, type ToolCall } from "../driver/tool-table.ts";
import type { HookRunner } from "./calls/hook-runner.ts";
import type { Plan } from "./plan/plan.ts";

export interface CallEntry {
  call: ToolCall;
  /** `deferred` leaves it to the agent's own settings. */
  gate: "unseen" | "deciding" | "deferred" | "decided";
  finished: boolean;
}

/** Keeps the promise that every tool call is reported once, and gets exactly one result. */
export class CallLedger {
  readonly #plan: Plan;
  readonly #publish: (event: AgentEvent) => void;
  readonly #hooks: HookRunner;
  readonly #entries = new Map<string, CallEntry>();
  readonly #running = new Set<CallEntry>();

  constructor(plan: Plan, publish: (event: AgentEvent) => void, hooks: HookRunner) {
    this.#hooks = hooks;
    this.#plan = plan;
    this.#publish = publish;
  }

  /** Whether the agent has a reason to be silent. A subagent is none: it should be heard from itself. */
  get toolIsRunning(): boolean {
    return [...this.#running].some(({ call }) => call.tool !== "subagent");
  }

  describe(native: NativeCall): ToolCall {
    const { driver, toolbox, places } = this.#plan;
    const own = toolbox.find(native, driver.hasDirectTools ?? false);
    return describeCall(driver.tools, own ? { ...native, tool: own.name, spec: { inProcess: true } } : native, places);
  }

  /** Reports a call, unless it is known already. */
  open(native: NativeCall): CallEntry {
    const known = this.#entries.get(native.callId);
    if (known !== undefined) return known;
    const call = this.describe(native);
    const entry: CallEntry = { call, gate: "unseen", finished: false };
    this.#entries.set(call.callId, entry);
    this.#running.add(entry);
    const { callId, tool, nativeTool, input, spec, parentCallId } = call;
    this.#publish({ type: "tool_call", callId, tool, nativeTool, input, inProcess: spec.inProcess, parentCallId });
    return entry;
  }

  /** Reports a decision. A denial is also the call's result, since not every agent sends one. */
  decide(entry: CallEntry, decision: Pick<EventOf<"permission">, "decision" | "by" | "reason" | "suggestions">): void {
    entry.gate = "decided";
    if (entry.finished && decision.decision === "allow") return;
    const { callId, tool, parentCallId } = entry.call;
    if (this.#entries.get(callId) === entry)
      this.#publish({ type: "permission", callId, tool, ...decision, parentCallId });
    if (decision.decision === "deny") this.#finish(entry, decision.reason ?? "", true);
  }

  refusedByAgent(callId: string, reason: string): void {
    const entry = this.#entries.get(callId);
    if (entry === undefined || entry.finished) return;
    this.#deny(
      entry,
      this.#plan.policy.deniesAll(entry.call.tool, entry.call.nativeTool) && entry.gate === "unseen" ? "rule" : "agent",
      reason,
    );
  }

  /** Takes the agent's result. One for a call that is unknown or finished is dropped, and its frame shows as `native`. */
  close({ callId, output, isError, detail, changes = [] }: Extract<DriverEvent, { type: "tool_result" }>): void {
    const entry = this.#entries.get(callId);
    if (entry === undefined || entry.finished) return;
    const { tool, nativeTool, parentCallId } = entry.call;
    // A tool that was taken from the model's list fails inside the agent, without reaching the gate.
    if (entry.gate === "unseen" && this.#plan.policy.deniesAll(tool, nativeTool) && isError) {
      return this.#deny(entry, "rule", `The policy denies ${tool}.`);
    }
    if (entry.gate === "deferred") this.decide(entry, { decision: "allow", by: "agent" });
    this.#finish(entry, output, isError);
    for (const change of isError ? [] : changes) {
      const path = absolutePath(change.path, this.#plan.places);
      this.#publish({ type: "file_changed", callId, ...change, path, parentCallId });
    }
    this.#hooks.afterTool({ point: "afterTool", call: entry.call, output, isError, detail });
  }

  /** Gives every open call its result, and forgets the turn's calls. */
  endTurn(): void {
    for (const entry of this.#running) this.#finish(entry, "The turn ended before this call did.", true);
    this.#entries.clear();
  }

  #deny(entry: CallEntry, by: DecidedBy, reason: string): void {
    this.decide(entry, { decision: "deny", by, reason });
  }

  #finish(entry: CallEntry, output: string, isError: boolean): void {
    if (entry.finished) return;
    entry.finished = true;
    this.#running.delete(entry);
    const { callId, tool, nativeTool, parentCallId } = entry.call;
    this.#publish({ type: "tool_result", callId, tool, nativeTool, output, isError, parentCallId });
  }
}
