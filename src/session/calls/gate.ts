import * as z from "zod";
import type { DecidedBy, PermissionDecision, ToolInput } from "../../core/types.ts";
import type { Deferral, GateContext, Judge, Verdict } from "../../driver/contract.ts";
import { type NativeCall, rewriteCall, type ToolCall } from "../../driver/tool-table.ts";
import { displayName, previewDiff } from "../../policy/describe.ts";
import { isWholeTool, suggestRules } from "../../policy/suggest.ts";
import { messageOf } from "../../support/errors.ts";
import type { JsonObject } from "../../support/json.ts";
import { oneOf, problemsWith, strictObject } from "../../support/schema.ts";
import { gap } from "../plan/plan.ts";
import type { Runtime } from "../runtime.ts";
import type { CallEntry } from "./call-ids.ts";
import { ownPartOf } from "./caller.ts";

/** `own` is the caller's part in it, which a cassette keeps. */
type Outcome = (
  | { decision: "allow"; by: DecidedBy; call: ToolCall }
  | { decision: "defer"; call: ToolCall }
  | Denied
) & { own?: JsonObject };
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

const deny = (by: DecidedBy, reason: string): Denied => ({ decision: "deny", by, reason });
const WITHDRAWN = { ...deny("agent", "The call was withdrawn before it was decided."), own: { withdrawn: true } };

/** The one function that every tool call passes before it runs. Whatever goes wrong in it is a denial. */
export class Gate {
  readonly #runtime: Runtime;
  readonly #verdicts = new WeakMap<CallEntry, Promise<Verdict | Deferral>>();
  /** For the calls that are being decided, the ids by which a cassette knows them. */
  readonly #nativeIds = new Map<string, string>();
  #toldThatHooksCannotApprove = false;

  constructor(runtime: Runtime) {
    this.#runtime = runtime;
  }

  /** A call that is asked about again is decided afresh. */
  decide(native: NativeCall, context: GateContext = {}): Promise<Verdict | Deferral> {
    return this.#decide(this.#runtime.ledger.open(native, "gate"), native, context);
  }

  #decide(entry: CallEntry, native: NativeCall, context: GateContext): Promise<Verdict | Deferral> {
    const verdict = this.#settle(entry, native, context, (call) => this.#judge(call, context));
    this.#verdicts.set(entry, verdict);
    return verdict;
  }

  async approve(native: NativeCall, context: GateContext = {}): Promise<Verdict> {
    const entry = this.#runtime.ledger.open(native, "approval");
    const earlier = await (this.#verdicts.get(entry) ?? this.#decide(entry, native, context));
    if (earlier.decision === "allow" && this.#runtime.life.caller.refusing)
      return { decision: "deny", reason: WITHDRAWN.reason };
    if (earlier.decision !== "defer") return earlier;
    const asked = { ...native, nativeInput: earlier.nativeInput ?? native.nativeInput };
    const decide = async (call: ToolCall): Promise<Outcome> => (await this.#denial(call)) ?? this.#ask(call, context);
    const verdict = this.#settle(entry, asked, context, decide);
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
    const { ledger, life, link, confinement } = this.#runtime;
    entry.gate = "deciding";
    const { callId, parentCallId, tool } = entry.call;
    let outcome: Outcome;
    this.#nativeIds.set(callId, entry.nativeId);
    try {
      outcome = await decide(ledger.describe({ ...native, callId, parentCallId }));
      if (outcome.decision !== "deny" && confinement) await confinement.before(outcome.call);
    } catch (error) {
      outcome = deny("rule", `This call could not be checked, so it is denied: ${messageOf(error)}.`);
    }
    this.#nativeIds.delete(callId);
    const input =
      outcome.decision === "deny" || outcome.call.nativeInput === native.nativeInput
        ? undefined
        : outcome.call.nativeInput;
    const value = { callId: entry.nativeId, tool, verdict: outcome.decision, ...outcome.own, input };
    const replaying = link.note?.({ kind: "decision", value });
    if (replaying) await replaying;
    if (outcome.decision !== "deny" && (life.caller.refusing || context.signal?.aborted)) outcome = WITHDRAWN;

    if (outcome.decision === "deny") {
      const { interrupt, own, ...denial } = outcome;
      ledger.decide(entry, denial);
      if (interrupt) life.interruptTurn();
      return { decision: "deny", reason: denial.reason };
    }
    entry.call = outcome.call;
    if (outcome.decision === "defer") entry.gate = "deferred";
    else ledger.decide(entry, { decision: "allow", by: outcome.by });
    return { decision: outcome.decision, nativeInput: input };
  }

  async #judge(original: ToolCall, context: GateContext): Promise<Outcome> {
    const { plan, answers, spending, hooks, events } = this.#runtime;
    if (!(await answers.holdUnless(spending.mayCallTool()))) return deny("rule", "The session's budget is used up.");
    const denial = await this.#denial(original);
    if (denial !== undefined) return denial;

    const hooked = await hooks.beforeTool(original, (call, { changes }) => this.#rewrite(call, changes, context));
    if ("denial" in hooked)
      return { ...deny("hook", hooked.denial), interrupt: hooked.interrupt, own: { reason: hooked.denial } };
    const { call } = hooked;
    const denialOfChange = call === original ? undefined : await this.#denial(call);
    if (denialOfChange !== undefined) return denialOfChange;

    const ruling = await this.#judged("ruling", call, (one) => plan.policy.ruling(one));
    if (ruling.decision === "deny") return ruling;
    if (ruling.decision === "ask" && hooked.approves && !this.#toldThatHooksCannotApprove) {
      this.#toldThatHooksCannotApprove = true;
      events.warn("A hook approved a call, but hooks can only deny or change one. Add an allow rule for it.");
    }
    if (ruling.decision === "ask" || hooked.ask) return this.#ask(call, context);
    return ruling.decision === "allow" && !context.agentRestricts ? { ...ruling, call } : { decision: "defer", call };
  }

  async #denial(call: ToolCall): Promise<Denied | undefined> {
    const { plan, confinement } = this.#runtime;
    const reason = await this.#judged(
      "denial",
      call,
      async (one) => (await plan.policy.denial(one)) ?? confinement?.denial(one),
    );
    return reason === undefined ? undefined : deny("rule", reason);
  }

  #judged: Judge = async (step, call, evaluate) =>
    this.#runtime.link.judge?.(step, { ...call, callId: this.#nativeIds.get(call.callId) ?? call.callId }, evaluate) ??
    evaluate(call);

  async #ask(call: ToolCall, context: GateContext): Promise<Outcome> {
    const { options, policy, places } = this.#runtime.plan;
    const suggestions =
      context.suggestions?.length && !context.suggestions.some(isWholeTool)
        ? context.suggestions
        : await this.#judged("suggestions", call, (one) => suggestRules(one, policy, places.cwd));
    const unattended = (why: string): Denied => ({
      ...deny("unattended", `This call needs approval, and ${why}.${policy.obstacleTo(call)}`),
      suggestions,
    });
    const { onPermission } = options;
    if (onPermission === undefined) return unattended("nobody is there to give it");

    const { spec, nativeInput, cwd, edits, isReader, ...common } = call;
    const request = {
      ...common,
      suggestions,
      // A copy, so that a handler that changes it in place cannot slip past the second check.
      input: structuredClone(call.input),
      displayName: displayName(call, places.cwd),
      diff: previewDiff(call, policy),
      needsPerson: context.needsPerson ?? false,
    };
    const { life, events } = this.#runtime;
    const { callId, parentCallId, tool, input } = call;
    if (!life.caller.refusing && !context.signal?.aborted)
      events.publish({
        type: "permission_request",
        callId,
        tool,
        input,
        displayName: request.displayName,
        diff: request.diff,
        suggestions: [...suggestions],
        parentCallId,
      });
    const reply = await life.caller.ask(
      async (signal) => this.#obey(call, await onPermission({ ...request, signal }), { ...context, signal }),
      { signal: context.signal, timeoutMs: options.timeouts?.permissionMs },
    );
    if (reply.outcome === "answered") return reply.value;
    if (reply.outcome === "timed_out") return unattended(reply.reason);
    if (reply.outcome === "withdrawn") return WITHDRAWN;
    const reason = `The permission handler failed, so this call is denied: ${reply.reason}`;
    events.warn(reason);
    return { ...deny("handler", reason), own: ownPartOf(reply) };
  }

  async #obey(call: ToolCall, answer: PermissionDecision, context: GateContext): Promise<Outcome> {
    context.signal?.throwIfAborted();
    const problems = problemsWith(decisionSchema, answer, ["answer"]);
    if (problems.length > 0)
      throw new Error(`${problems.join(" ")} (Return { decision: "allow" } or { decision: "deny" }.)`);
    const own = { ...answer, decision: undefined, by: "handler" };
    if (answer.decision === "deny")
      return { ...deny("handler", answer.reason || "The user denied this call."), interrupt: answer.interrupt, own };
    const changed = this.#rewrite(call, answer.input, context);
    this.#runtime.plan.policy.remember(answer.remember ?? []);
    const denial = changed === call ? undefined : await this.#denial(changed);
    return { ...(denial ?? { decision: "allow", by: "handler", call: changed }), own };
  }

  /** Returns the same call when nothing changes. Throws when the agent could only run the original. */
  #rewrite(call: ToolCall, input: ToolInput | undefined, context: GateContext): ToolCall {
    const changed = rewriteCall(call, input ?? {}, this.#runtime.plan.places);
    if (JSON.stringify(changed.nativeInput) === JSON.stringify(call.nativeInput)) return call;
    const problem = gap(this.#runtime.plan.driver, "rewriteInput");
    if (problem !== undefined) throw new Error(problem);
    if (context.fixedInput) throw new Error("the agent's own permission prompt cannot take changed input.");
    return changed;
  }
}
