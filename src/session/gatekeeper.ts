import * as z from "zod";
import { messageOf } from "../core/errors.ts";
import type { AgentEvent } from "../core/events.ts";
import type { Deferral, GateContext, Verdict } from "../driver/host.ts";
import type { Link } from "../core/link.ts";
import type { DecidedBy, PermissionDecision, ToolInput } from "../core/permissions.ts";
import { oneOf, problemsWith, strictObject } from "../support/schema.ts";
import { type NativeCall, rewriteCall, type ToolCall } from "../driver/tool-table.ts";
import { displayName, previewDiff, suggestRules } from "../gate/describe.ts";
import type { CallEntry, CallLedger } from "./call-ledger.ts";
import type { Caller } from "./calls/caller.ts";
import type { HookRunner } from "./calls/hook-runner.ts";
import { gap, type Plan } from "./plan/plan.ts";

type Outcome = { decision: "allow"; by: DecidedBy; call: ToolCall } | { decision: "defer"; call: ToolCall } | Denied;
type Denied = {
  decision: "deny";
  by: DecidedBy;
  reason: string;
  suggestions?: string[];
  interrupt?: boolean | undefined;
};

const decisionSchema = strictObject({
  decision: oneOf(["allow", "deny"]),
  input: z.record(z.string(), z.unknown()).optional(),
  remember: z.array(z.string()).optional(),
  reason: z.string().optional(),
  interrupt: z.boolean().optional(),
});

const WITHDRAWN: Denied = { decision: "deny", by: "agent", reason: "The call was withdrawn before it was decided." };

interface GatekeeperParts {
  plan: Plan;
  ledger: CallLedger;
  caller: Caller;
  hooks: HookRunner;
  link: Link;
  publish(event: AgentEvent): void;
  interruptTurn(): void;
  /** Whether the budget leaves room for a call. If not, the turn is being stopped. */
  isAffordable(): Promise<boolean>;
}

/** The one function that every tool call passes before it runs. Whatever goes wrong in it is a denial. */
export class Gatekeeper {
  readonly #plan: Plan;
  readonly #ledger: CallLedger;
  readonly #caller: Caller;
  readonly #hooks: HookRunner;
  readonly #link: Link;
  readonly #publish: (event: AgentEvent) => void;
  readonly #interrupt: () => void;
  readonly #isAffordable: () => Promise<boolean>;
  readonly #verdicts = new WeakMap<CallEntry, Promise<Verdict | Deferral>>();
  #toldThatHooksCannotApprove = false;

  constructor({ plan, ledger, caller, hooks, link, publish, interruptTurn, isAffordable }: GatekeeperParts) {
    this.#plan = plan;
    this.#ledger = ledger;
    this.#caller = caller;
    this.#hooks = hooks;
    this.#link = link;
    this.#publish = publish;
    this.#interrupt = interruptTurn;
    this.#isAffordable = isAffordable;
  }

  /** A repeated id is decided afresh: ids come from the model, and the input may differ. */
  gate(native: NativeCall, context: GateContext = {}): Promise<Verdict | Deferral> {
    const entry = this.#ledger.open(native);
    const verdict = this.#settle(entry, native, context, (call) => this.#decide(call, context));
    this.#verdicts.set(entry, verdict);
    return verdict;
  }

  async approve(native: NativeCall, context: GateContext = {}): Promise<Verdict> {
    const entry = this.#ledger.open(native);
    const earlier = await (this.#verdicts.get(entry) ?? this.gate(native, context));
    if (earlier.decision === "allow" && this.#caller.refusing) return { decision: "deny", reason: WITHDRAWN.reason };
    if (earlier.decision !== "defer") return earlier;
    const asked = { ...native, nativeInput: earlier.nativeInput ?? native.nativeInput };
    const verdict = this.#settle(
      entry,
      asked,
      context,
      async (call) => (await this.#denial(call)) ?? this.#ask(call, context),
    );
    const final = verdict.then((answer) =>
      answer.decision === "deny"
        ? answer
        : { ...answer, decision: "allow" as const, nativeInput: answer.nativeInput ?? earlier.nativeInput },
    );
    this.#verdicts.set(entry, final);
    return final;
  }

  async #settle(
    entry: CallEntry,
    native: NativeCall,
    context: GateContext,
    decide: (call: ToolCall) => Promise<Outcome>,
  ): Promise<Verdict | Deferral> {
    entry.gate = "deciding";
    let outcome: Outcome;
    try {
      outcome = await decide(this.#ledger.describe({ ...native, parentCallId: entry.call.parentCallId }));
    } catch (error) {
      outcome = {
        decision: "deny",
        by: "rule",
        reason: `This call could not be checked, so it is denied: ${messageOf(error)}.`,
      };
    }
    const { callId, tool } = entry.call;
    const replaying = this.#link.mark?.({ decision: { callId, tool, verdict: outcome.decision } });
    if (replaying) await replaying;
    if (outcome.decision !== "deny" && (this.#caller.refusing || context.signal?.aborted)) outcome = WITHDRAWN;

    if (outcome.decision === "deny") {
      const { interrupt, ...denial } = outcome;
      this.#ledger.decide(entry, denial);
      if (interrupt) this.#interrupt();
      return { decision: "deny", reason: denial.reason };
    }
    entry.call = outcome.call;
    if (outcome.decision === "defer") entry.gate = "deferred";
    else this.#ledger.decide(entry, { decision: "allow", by: outcome.by });
    const { nativeInput } = outcome.call;
    return { decision: outcome.decision, nativeInput: nativeInput === native.nativeInput ? undefined : nativeInput };
  }

  async #decide(original: ToolCall, context: GateContext): Promise<Outcome> {
    if (!(await this.#isAffordable()))
      return { decision: "deny", by: "rule", reason: "The session's budget is used up." };
    const denial = await this.#denial(original);
    if (denial !== undefined) return denial;

    const hooked = await this.#hooks.beforeTool(original, (call, { changes }) => this.#rewrite(call, changes, context));
    if ("denial" in hooked) return { decision: "deny", by: "hook", reason: hooked.denial, interrupt: hooked.interrupt };
    const { call } = hooked;
    const denialOfChange = call === original ? undefined : await this.#denial(call);
    if (denialOfChange !== undefined) return denialOfChange;

    const ruling = this.#plan.policy.ruling(call);
    if (ruling.decision === "deny") return ruling;
    if (ruling.decision === "ask" && hooked.approves && !this.#toldThatHooksCannotApprove) {
      this.#toldThatHooksCannotApprove = true;
      this.#publish({
        type: "warning",
        message: "A hook approved a call, but hooks can only deny or change one. Add an allow rule for it.",
      });
    }
    if (ruling.decision === "ask" || hooked.ask) return this.#ask(call, context);
    return ruling.decision === "allow" && !context.agentRestricts ? { ...ruling, call } : { decision: "defer", call };
  }

  async #denial(call: ToolCall): Promise<Denied | undefined> {
    const reason = await this.#plan.policy.denial(call);
    return reason === undefined ? undefined : { decision: "deny", by: "rule", reason };
  }

  async #ask(call: ToolCall, context: GateContext): Promise<Outcome> {
    const { options, policy, places } = this.#plan;
    const suggestions = context.suggestions?.length ? context.suggestions : suggestRules(call, policy, places.cwd);
    const unattended = (why: string): Denied => {
      return { decision: "deny", by: "unattended", reason: `This call needs approval, and ${why}.`, suggestions };
    };
    const { onPermission } = options;
    if (onPermission === undefined) return unattended("nobody is there to give it");

    const { callId, tool, nativeTool, parentCallId } = call;
    const request = {
      callId,
      tool,
      nativeTool,
      parentCallId,
      suggestions,
      // A copy, so that a handler that changes it in place cannot slip past the second check.
      input: structuredClone(call.input),
      displayName: displayName(call, places.cwd),
      diff: previewDiff(call),
      needsPerson: context.needsPerson ?? false,
    };
    const reply = await this.#caller.ask(
      async (signal) => this.#obey(call, await onPermission({ ...request, signal }), { ...context, signal }),
      {
        signal: context.signal,
        timeoutMs: options.timeouts?.permissionMs,
      },
    );
    if (reply.outcome === "answered") return reply.value;
    if (reply.outcome === "timed_out") return unattended(reply.reason);
    if (reply.outcome === "withdrawn") return WITHDRAWN;
    const reason = `The permission handler failed, so this call is denied: ${reply.reason}`;
    this.#publish({ type: "warning", message: reason });
    return { decision: "deny", by: "handler", reason };
  }

  async #obey(call: ToolCall, answer: PermissionDecision, context: GateContext): Promise<Outcome> {
    context.signal?.throwIfAborted();
    const problems = problemsWith(decisionSchema, answer, ["answer"]);
    if (problems.length > 0)
      throw new Error(`${problems.join(" ")} (Return { decision: "allow" } or { decision: "deny" }.)`);
    if (answer.decision === "deny") {
      return {
        decision: "deny",
        by: "handler",
        reason: answer.reason || "The user denied this call.",
        interrupt: answer.interrupt,
      };
    }
    const changed = this.#rewrite(call, answer.input, context);
    this.#plan.policy.remember(answer.remember ?? []);
    return (
      (changed === call ? undefined : await this.#denial(changed)) ?? {
        decision: "allow",
        by: "handler",
        call: changed,
      }
    );
  }

  /** Returns the same call when nothing changes. Throws when the agent could only run the original. */
  #rewrite(call: ToolCall, input: ToolInput | undefined, context: GateContext): ToolCall {
    const changed = rewriteCall(call, input ?? {}, this.#plan.places);
    if (JSON.stringify(changed.nativeInput) === JSON.stringify(call.nativeInput)) return call;
    const problem = gap(this.#plan.driver, "rewriteInput");
    if (problem !== undefined) throw new Error(problem);
    if (context.fixedInput) throw new Error("the agent's own permission prompt cannot take changed input.");
    return changed;
  }
}
