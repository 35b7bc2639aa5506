import { setTimeout as delay, setImmediate as yieldOnce } from "node:timers/promises";
import type { DriverOptions } from "../../driver/driver.ts";
import { messageOf } from "../../core/errors.ts";
import { providerError, replyRefused, replyTruncated } from "../../driver/kit/failures.ts";
import type { Host } from "../../driver/host.ts";
import { pieces, type ScriptCalls, type ScriptStep, Track, tokensOf } from "../../script/steps.ts";
import { callsIn, type FakeCall, runCall } from "./tools.ts";

/** The fake model's price, in dollars for a million tokens. */
const PRICE = { input: 1, output: 10 };

/** Acts a script out as an agent would: one reply after another, until one calls no tool. */
export class Actor {
  usedTokens: number | undefined;
  readonly #options: DriverOptions;
  readonly #host: Host;
  readonly #info: { model: string };
  #lastId = 0;

  constructor(options: DriverOptions, host: Host, info: { model: string }) {
    this.#options = options;
    this.#host = host;
    this.#info = info;
  }

  /** Resolves with the last reply's text. */
  async play(next: () => ScriptStep, signal: AbortSignal, parentCallId?: string): Promise<string> {
    for (;;) {
      // A script that never ends must leave room for timers.
      await yieldOnce(undefined, { signal });
      await this.#host.drained();
      if (!(await this.#host.mayCallModel())) await this.#hang(signal);
      const step = next();
      await this.#reply(step, signal, parentCallId);
      const calls = [step, ...(step.calls ?? [])].flatMap((one) => callsIn(one).map((call) => ({ call, one })));
      if (calls.length === 0) return step.text ?? "";
      await Promise.all(calls.map(({ call, one }) => this.#call(call, one, signal, parentCallId)));
    }
  }

  async #reply(step: ScriptStep, signal: AbortSignal, parentCallId: string | undefined): Promise<void> {
    const { emit } = this.#host;
    const { error, fault, delayMs } = step;
    const messageId = `message-${++this.#lastId}`;
    if (delayMs) await delay(delayMs, undefined, { signal });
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
    if (fault === "crash") this.#host.lose("The fake agent crashed, as its script says.");
    if (fault !== undefined) await this.#hang(signal);
    const tokens = tokensOf(step);
    const costUsd = (tokens.inputTokens * PRICE.input + tokens.outputTokens * PRICE.output) / 1e6;
    if (parentCallId === undefined) this.usedTokens = tokens.inputTokens + tokens.outputTokens;
    emit({ type: "usage", model: this.#info.model, usage: { ...tokens, costUsd }, parentCallId });
    if (step.refusal) throw replyRefused();
    if (step.truncated) throw replyTruncated();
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
    const callId = `call-${++this.#lastId}`;
    const verdict = await host.gate({ ...given, callId, parentCallId }, { signal });
    if (verdict.decision === "deny") return;
    const call = { ...given, nativeInput: verdict.nativeInput ?? given.nativeInput };
    const { result, subagent } = step;
    const run = async (): ReturnType<typeof runCall> => {
      if (result !== undefined) return result;
      if (subagent === undefined || call.nativeTool !== "subagent") return runCall(call, this.#options, host, signal);
      const track = new Track(subagent.steps);
      return { output: await this.play(() => track.next(), signal, callId) };
    };
    const outcome = await run().catch((error: unknown) => ({ output: messageOf(error), isError: true }));
    host.emit({ type: "tool_result", callId, ...outcome, isError: outcome.isError ?? false });
  }
}
