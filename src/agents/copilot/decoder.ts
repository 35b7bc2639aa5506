import type { ContextUsage } from "../../core/types.ts";
import type { Connection, Emit } from "../../driver/contract.ts";
import { failureCode, type ProviderFailure } from "../../driver/kit/failures.ts";
import { isObject, type JsonObject, num, obj, str } from "../../support/json.ts";
import type { Calls } from "./calls.ts";
import { failureOf } from "./failures.ts";
import { callOf, resultOf } from "./tools.ts";

/** The main agent, or one subagent. */
interface Speaker {
  parentCallId?: string | undefined;
  /** The id that the reasoning of the model's current reply streams under. */
  reasoningId?: string | undefined;
  /** The text of each request of that reply, by its id. Copilot continues a reply that is cut at the model's limit. */
  parts: Map<string, string>;
  wasCut?: boolean;
  failure?: ProviderFailure | undefined;
  retries: number;
}

/** Turns Copilot's session events into ours. */
export class Decoder {
  context: ContextUsage = {};
  readonly #speakers = new Map<string | undefined, Speaker>();
  readonly #info: Connection["info"];
  readonly #calls: Calls;
  readonly #emit: Emit;

  constructor(info: Connection["info"], calls: Calls, emit: Emit) {
    this.#info = info;
    this.#calls = calls;
    this.#emit = emit;
  }

  decode(type: string, data: JsonObject, agentId: string | undefined): void {
    const speaker: Speaker = this.#speakers.get(agentId) ?? { parentCallId: agentId, retries: 0, parts: new Map() };
    this.#speakers.set(agentId, speaker);
    const { parentCallId } = speaker;
    const text = str(data.deltaContent) ?? "";
    switch (type) {
      case "assistant.message_delta":
        return this.#delta(text, str(data.messageId) ?? "", speaker);
      case "assistant.reasoning_delta":
        speaker.reasoningId = str(data.reasoningId) ?? "";
        return this.#emit({ type: "thinking_delta", text, messageId: speaker.reasoningId, parentCallId });
      case "assistant.message":
        return this.#message(data, speaker);
      case "assistant.usage":
        speaker.wasCut = data.finishReason === "length";
        return this.#usage(data, speaker);
      case "tool.execution_start": {
        const call = callOf(data, parentCallId);
        this.#calls.start(call, agentId);
        return this.#emit({ type: "tool_call", ...call });
      }
      // The second kind repeats the output so far. As an empty piece, its frame is kept out of `raw`.
      case "tool.shell_output":
      case "tool.execution_partial_result":
        return this.#emit({ type: "tool_output", callId: str(data.toolCallId) ?? "", text: str(data.text) ?? "" });
      case "tool.execution_complete":
        return this.#result(data);
      case "subagent.started":
        speaker.parentCallId = str(data.toolCallId);
        return;
      case "model.call_failure":
        speaker.failure = failureOf(data);
        return;
      case "assistant.turn_retry":
        return this.#retry(data, speaker);
      case "session.error":
        return this.#discard(speaker);
      case "session.idle":
        return void this.#speakers.delete(undefined);
      case "session.warning":
        return this.#emit({ type: "warning", message: str(data.message) ?? "", parentCallId });
      case "session.compaction_complete":
        // Its model call has no event of its own (seen in 1.0.102).
        if (isObject(data.compactionTokensUsed)) this.#usage(data.compactionTokensUsed, speaker);
        return data.success === true ? this.#compaction(data, speaker) : undefined;
      case "session.usage_info":
        if (agentId === undefined)
          this.context = { usedTokens: num(data.currentTokens), maxTokens: num(data.tokenLimit) };
        return;
      case "session.model_change":
        if (agentId === undefined) this.#info.model = str(data.newModel) ?? this.#info.model;
    }
  }

  #delta(text: string, id: string, speaker: Speaker): void {
    const { parts, parentCallId } = speaker;
    if (!parts.has(id) && !speaker.wasCut) parts.clear();
    parts.set(id, (parts.get(id) ?? "") + text);
    const [messageId = id] = parts.keys();
    this.#emit({ type: "text_delta", text, messageId, parentCallId });
  }

  // The reasoning also has an event of its own, but that comes after the text (seen in 1.0.102).
  #message(data: JsonObject, speaker: Speaker): void {
    const { parentCallId } = speaker;
    // Only the last part of a continued reply comes whole.
    const parts = speaker.parts.set(str(data.messageId) ?? "", str(data.content) ?? "");
    const [[messageId = ""], text, thinking] = [parts.keys(), [...parts.values()].join(""), str(data.reasoningText)];
    if (thinking)
      this.#emit({ type: "thinking", text: thinking, messageId: speaker.reasoningId ?? messageId, parentCallId });
    if (text) this.#emit({ type: "text", text, messageId, parentCallId });
    if (parentCallId === undefined) this.#info.model ??= str(data.model);
    Object.assign(speaker, { parts: new Map(), reasoningId: undefined, failure: undefined, retries: 0 });
  }

  #usage(data: JsonObject, { parentCallId }: Speaker): void {
    const usage = {
      inputTokens: num(data.inputTokens),
      cachedInputTokens: num(data.cacheReadTokens),
      cacheWriteTokens: num(data.cacheWriteTokens),
      outputTokens: num(data.outputTokens),
      reasoningTokens: num(data.reasoningTokens),
    };
    this.#emit({ type: "usage", model: str(data.model) ?? this.#info.model ?? "unknown", usage, parentCallId });
  }

  #compaction(data: JsonObject, { parentCallId }: Speaker): void {
    const [tokensBefore, tokensAfter] = [num(data.preCompactionTokens), num(data.postCompactionTokens)];
    this.#emit({ type: "compaction", tokensBefore, tokensAfter, parentCallId });
  }

  #result(data: JsonObject): void {
    const callId = str(data.toolCallId) ?? "";
    const { code, message } = obj(data.error);
    this.#calls.end(callId);
    if (code === "denied") this.#emit({ type: "tool_refused", callId, reason: str(message) ?? "" });
    else this.#emit(resultOf(data));
  }

  #retry(data: JsonObject, speaker: Speaker): void {
    const failure = speaker.failure ?? {
      message: `The model request failed: ${str(data.reason) ?? "no reason given"}`,
    };
    this.#discard(speaker);
    const { parentCallId } = speaker;
    const attempt = ++speaker.retries;
    this.#emit({ type: "retry", attempt, code: failureCode(failure), message: failure.message, parentCallId });
  }

  #discard(speaker: Speaker): void {
    for (const messageId of [speaker.reasoningId, speaker.parts.keys().next().value]) {
      if (messageId !== undefined) this.#emit({ type: "discarded", messageId, parentCallId: speaker.parentCallId });
    }
    Object.assign(speaker, { parts: new Map(), reasoningId: undefined });
  }
}
