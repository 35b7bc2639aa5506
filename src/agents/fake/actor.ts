import { setTimeout as delay, setImmediate as yieldOnce } from "node:timers/promises";
import type { ModelRequest, ScriptCalls, ScriptLimit, ScriptStep } from "../../core/script.ts";
import type { DriverOptions, Host } from "../../driver/contract.ts";
import { providerError, replyRefused, replyTruncated } from "../../driver/kit/failures.ts";
import { isUsedUp, pieces, Track, tokensOf } from "../../script/steps.ts";
import { messageOf } from "../../support/errors.ts";
import { callsIn, type FakeCall, runCall, TOOLS } from "./tools.ts";

/** The fake model's price, in dollars for a million tokens. */
const PRICE = { input: 1, output: 10 };

/** Acts a script out as an agent would: one reply after another, until one calls no tool. */
export class Actor {
  usedTokens: number | undefined;
  readonly #options: DriverOptions;
  readonly #host: Host;
  readonly #info: { model: string };
  /** What a step that depends on the request is shown. */
  readonly heard = { userTexts: [] as string[], toolResults: [] as string[] };
  #lastId = 0;

  constructor(options: DriverOptions, host: Host, info: { model: string }) {
    this.#options = options;
    this.#host = host;
    this.#info = info;
  }

  /** Resolves with the last reply's text. */
  async play(
    next: (request: () => ModelRequest) => ScriptStep,
    signal: AbortSignal,
    parentCallId?: string,
  ): Promise<string> {
    for (;;) {
      // A script that never ends must leave room for timers.
      await yieldOnce(undefined, { signal });
      await this.#host.events.drained();
      if (!(await this.#host.calls.mayCallModel())) await this.#hang(signal);
      const step = next(() => this.#request());
      await this.#reply(step, signal, parentCallId);
      const calls = [step, ...(step.calls ?? [])].flatMap((one) => callsIn(one).map((call) => ({ call, one })));
      if (calls.length === 0) return step.text ?? "";
      await Promise.all(calls.map(({ call, one }) => this.#call(call, one, signal, parentCallId)));
    }
  }

  async #reply(step: ScriptStep, signal: AbortSignal, parentCallId: string | undefined): Promise<void> {
    const { emit } = this.#host.events;
    const { error, fault, delayMs } = step;
    const messageId = `message-${++this.#lastId}`;
    if (delayMs) await delay(delayMs, undefined, { signal });
    if (step.contextFull) throw providerError({ code: "context_full", message: "The model's context is full." });
    if (step.limit !== undefined) this.#limit(step.limit);
    if (error !== undefined) {
      const waitMs = error.retryAfterMs ?? Number(step.headers?.["retry-after"]) * 1000;
      const retryAt = Number.isNaN(waitMs) ? undefined : new Date(Date.now() + waitMs);
      throw providerError({
        status: error.status,
        message: error.message ?? `Scripted error: HTTP ${error.status}`,
        retryAt,
      });
    }
    for (const type of ["thinking", "text"] as const) {
      for (const [index, text] of pieces(step[type]).entries()) {
        if (delayMs && index > 0) await delay(delayMs, undefined, { signal });
        emit({ type: `${type}_delta`, text, messageId, parentCallId });
      }
      const text = step[type];
      if (text && fault === undefined) emit({ type, text, messageId, parentCallId });
    }
    if (fault === "drop") throw providerError({ message: "The connection to the model was cut." });
    if (fault === "crash") this.#host.process.lose("The fake agent crashed, as its script says.");
    if (fault !== undefined) await this.#hang(signal);
    const tokens = tokensOf(step);
    const costUsd = (tokens.inputTokens * PRICE.input + tokens.outputTokens * PRICE.output) / 1e6;
    if (parentCallId === undefined) this.usedTokens = tokens.inputTokens + tokens.outputTokens;
    emit({ type: "usage", model: this.#info.model, usage: { ...tokens, costUsd }, parentCallId });
    if (step.refusal) throw replyRefused();
    if (step.truncated) throw replyTruncated();
  }

  #request(): ModelRequest {
    const body = structuredClone(this.heard);
    const tools = [...Object.keys(TOOLS), ...this.#options.tools.map(({ name }) => name)];
    return { raw: JSON.stringify(body), body, headers: {}, model: this.#info.model, tools, ...body };
  }

  #limit(limit: ScriptLimit): void {
    const { resetsInMs, used: utilization = 1, window = "five_hour" } = limit;
    const retryAt = new Date(Date.now() + resetsInMs);
    const status = isUsedUp(limit) ? "rejected" : utilization >= 1 ? "warning" : "allowed";
    this.#host.events.emit({ type: "rate_limit", status, window, utilization, resetsAt: retryAt.toISOString() });
    if (status === "rejected") throw providerError({ status: 429, message: "The plan's limit is used up.", retryAt });
  }

  /** Waits to be stopped. As a real agent would, it keeps the program alive until then. */
  #hang(signal: AbortSignal): Promise<void> {
    return delay(2 ** 31 - 1, undefined, { signal });
  }

  async #call(
    given: FakeCall,
    step: ScriptCalls,
    signal: AbortSignal,
    parentCallId: string | undefined,
  ): Promise<void> {
    const host = this.#host;
    const callId = step.id ?? `call-${++this.#lastId}`;
    const verdict = await host.calls.gate({ ...given, callId, parentCallId }, { signal });
    if (verdict.decision === "deny") return void this.heard.toolResults.push(verdict.reason);
    const call = { ...given, callId, parentCallId, nativeInput: verdict.nativeInput ?? given.nativeInput };
    const { result, subagent } = step;
    const run = async (): ReturnType<typeof runCall> => {
      if (result !== undefined) return { ...result, isError: result.isError ?? Boolean(result.exitCode) };
      if (subagent === undefined || call.nativeTool !== "subagent") return runCall(call, this.#options, host, signal);
      const track = new Track(subagent.steps);
      return { output: await this.play((request) => track.next(request), signal, callId) };
    };
    const outcome = await run().catch((error: unknown) => ({ output: messageOf(error), isError: true }));
    this.heard.toolResults.push(outcome.output);
    host.events.emit({ type: "tool_result", callId, ...outcome, isError: outcome.isError ?? false });
  }
}
