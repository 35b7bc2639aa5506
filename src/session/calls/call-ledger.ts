import { isDeepStrictEqual } from "node:util";
import type { DecidedBy } from "../../core/types.ts";
import type { DriverEvent, EventOf } from "../../driver/contract.ts";
import { absolutePath, describeCall, type NativeCall, type ToolCall } from "../../driver/tool-table.ts";
import { isInside } from "../../policy/paths.ts";
import { Pulse, settlesWithin } from "../../support/waiting.ts";
import type { EventStream } from "../events/event-stream.ts";
import type { Secrets } from "../events/secrets.ts";
import type { Parts } from "../parts.ts";
import type { Plan } from "../plan/plan.ts";
import type { CallEntry, CallIds, Channel } from "./call-ids.ts";
import type { HookRunner } from "./hook-runner.ts";
import { LiveOutput } from "./live-output.ts";

/** How long an in-process tool waits for the frame of its call, which its request has overtaken. */
const ANNOUNCEMENT_MS = 1000;

type OnResult = (call: ToolCall, output: string, isError: boolean) => void;

/** Keeps the promise that every tool call is reported once, and gets exactly one result. */
export class CallLedger {
  readonly ids: CallIds;
  readonly #plan: Plan;
  readonly #events: EventStream;
  readonly #secrets: Secrets;
  readonly #opened = new Pulse();
  readonly #hooks: HookRunner;
  readonly #onResult: OnResult;
  readonly #running = new Set<CallEntry>();

  constructor(plan: Plan, { ids, events, secrets }: Parts, hooks: HookRunner, onResult: OnResult) {
    this.ids = ids;
    this.#onResult = onResult;
    this.#hooks = hooks;
    this.#secrets = secrets;
    this.#plan = plan;
    this.#events = events;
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
  open(native: NativeCall, channel: Channel): CallEntry {
    return this.ids.find(native, channel, (callId) => {
      const call = this.describe({ ...native, callId, parentCallId: this.ids.parent(native.parentCallId) });
      const entry: CallEntry = { call, nativeId: native.callId, gate: "unseen", finished: false, inputs: {} };
      this.#running.add(entry);
      const { spec, nativeInput, cwd, edits, isReader, ...common } = call;
      this.#events.publish({ type: "tool_call", ...common, inProcess: spec.inProcess });
      this.#opened.fire();
      return entry;
    });
  }

  /** The id of the call that an in-process tool is about to answer. Without the agent's id, the arguments tell. */
  async claim(tool: string, input: unknown, nativeId: string | undefined): Promise<string | undefined> {
    do {
      const open = [...this.#running].filter(
        ({ call, claimed }) => call.spec.inProcess && call.tool === tool && !claimed,
      );
      const named = open.filter((one) => one.nativeId === nativeId);
      const allowed = named.length > 0 ? named : open.filter(({ gate }) => gate !== "deciding");
      const same = allowed.find(({ call }) => isDeepStrictEqual(call.nativeInput, input ?? {}));
      // A call that the gate has not seen may be another one, whose frame only came sooner.
      const entry = same ?? named[0] ?? allowed.find(({ gate }) => gate !== "unseen");
      if (entry !== undefined) return Object.assign(entry, { claimed: true }).call.callId;
    } while (await settlesWithin(this.#opened.next, ANNOUNCEMENT_MS));
    return undefined;
  }

  /** Reports what is new in the output of a call that has no result yet. */
  preview({ callId: nativeId, text: given, isView }: Extract<DriverEvent, { type: "tool_output" }>): void {
    const entry = this.ids.running(nativeId);
    if (entry === undefined) return this.#events.publishBare({ type: "native" });
    entry.output ??= new LiveOutput(this.#secrets);
    const text = isView ? entry.output.replace(given) : entry.output.append(given);
    const { callId, parentCallId } = entry.call;
    this.#events.publishBare(text === "" ? { type: "native" } : { type: "tool_output", callId, text, parentCallId });
  }

  /** Reports a decision. A denial is also the call's result, since not every agent sends one. */
  decide(entry: CallEntry, decision: Pick<EventOf<"permission">, "decision" | "by" | "reason" | "suggestions">): void {
    entry.gate = "decided";
    if (entry.finished && decision.decision === "allow") return;
    const { callId, tool, parentCallId } = entry.call;
    if (this.ids.isCurrent(entry))
      this.#events.publish({ type: "permission", callId, tool, ...decision, parentCallId });
    if (decision.decision !== "deny") return;
    entry.denial = decision.reason;
    this.#finish(entry, decision.reason ?? "", true);
  }

  refusedByAgent(callId: string, reason: string): void {
    const entry = this.ids.answered(callId, reason);
    if (entry === undefined || entry.finished) return;
    const isOurs = this.#plan.policy.deniesAll(entry.call.tool, entry.call.nativeTool) && entry.gate === "unseen";
    this.#deny(entry, isOurs ? "rule" : "agent", reason);
  }

  /** Takes the agent's result. One for a call that is unknown or finished is dropped, and its frame shows as `native`. */
  close({
    callId: nativeId,
    output,
    isError,
    exitCode,
    detail,
    changes = [],
  }: Extract<DriverEvent, { type: "tool_result" }>): void {
    const entry = this.ids.answered(nativeId, isError ? output : undefined);
    if (entry === undefined || entry.finished) return;
    const { callId, tool, nativeTool, parentCallId } = entry.call;
    // A tool that was taken from the model's list fails inside the agent, without reaching the gate.
    if (entry.gate === "unseen" && this.#plan.policy.deniesAll(tool, nativeTool) && isError) {
      return this.#deny(entry, "rule", `The policy denies ${tool}.`);
    }
    if (entry.gate === "deferred") this.decide(entry, { decision: "allow", by: "agent" });
    this.#finish(entry, output, isError, entry.call.tool === "bash" ? exitCode : undefined);
    for (const change of isError ? [] : changes) {
      const path = absolutePath(change.path, this.#plan.places);
      if (this.#plan.policy.own.hold({}, path) && !this.#plan.policy.roots.some((root) => isInside(path, root)))
        continue;
      // Of a new file, the diff holds only what the model wrote.
      const diff = change.change !== "created" && this.#plan.policy.hides(path) ? undefined : change.diff;
      this.#events.publish({ type: "file_changed", callId, ...change, diff, path, parentCallId });
    }
    this.#onResult(entry.call, output, isError);
    this.#hooks.afterTool({ point: "afterTool", call: entry.call, output, isError, detail });
  }

  /** Gives every open call its result, and forgets the turn's calls. */
  endTurn(): void {
    for (const entry of this.#running) this.#finish(entry, "The turn ended before this call did.", true);
    this.ids.endTurn();
  }

  #deny(entry: CallEntry, by: DecidedBy, reason: string): void {
    this.decide(entry, { decision: "deny", by, reason });
  }

  #finish(entry: CallEntry, output: string, isError: boolean, exitCode?: number): void {
    if (entry.finished) return;
    entry.finished = true;
    entry.output = undefined;
    this.#running.delete(entry);
    const { callId, tool, nativeTool, parentCallId } = entry.call;
    const exit = exitCode !== undefined && { exitCode };
    this.#events.publish({ type: "tool_result", callId, tool, nativeTool, output, isError, ...exit, parentCallId });
  }
}
