import type { Emit } from "../../driver/contract.ts";
import { failureCode, type ProviderFailure } from "../../driver/kit/failures.ts";
import { isSpent } from "../../driver/kit/usage.ts";
import { LONGEST_RETRY_WAIT_MS, retryAfter } from "../../driver/kit/waits.ts";
import { type JsonObject, num, obj, objects, str, textOf } from "../../support/json.ts";
import type { Changes } from "./changes.ts";
import { NAMES } from "./extension.ts";
import { failureOf } from "./failures.ts";
import { exitCodeIn, type Surroundings, toCall } from "./tools.ts";

/** Turns Pi's events into ours. */
export class Decoder {
  readonly #emit: Emit;
  readonly #around: Surroundings;
  readonly #changes: Changes;
  /** Pi's messages have no ids. */
  #messages = 1;
  #streamed = false;
  #saved: string | undefined;
  #model = "unknown";
  /** What the provider's `Retry-After` said of the latest model call. */
  #retryAt: Date | undefined;

  constructor(emit: Emit, around: Surroundings, changes: Changes) {
    this.#emit = emit;
    this.#around = around;
    this.#changes = changes;
  }

  get #messageId(): string {
    return `message-${this.#messages}`;
  }

  /** The failure of the latest model call. */
  failureOf(message: string): ProviderFailure {
    return failureOf(message, this.#retryAt);
  }

  decode(frame: JsonObject): void {
    switch (frame.type) {
      case "turn_start":
        this.#retryAt = undefined;
        return;
      case "tool_execution_update":
        return this.#partialResult(frame);
      case "message_update":
        return this.#delta(obj(frame.assistantMessageEvent));
      case "message_end":
        return obj(frame.message).role === "assistant" ? this.#message(obj(frame.message)) : undefined;
      case "tool_execution_start":
        return this.#emit({ type: "tool_call", ...toCall(frame, this.#around) });
      case "tool_execution_end": {
        const [callId = "", result] = [str(frame.toolCallId), obj(frame.result)];
        this.#savedOutput(result);
        // A script can call other models, and its result does not say which.
        if (frame.toolName === "codemode") this.#usage(obj(result.usage), "codemode");
        const [output, changes] = [textOf(result.content), this.#changes.take(callId, result)];
        const isError = frame.isError === true;
        const exitCode = exitCodeIn(output, isError);
        return this.#emit({ type: "tool_result", callId, output, isError, exitCode, changes });
      }
      case "auto_retry_start":
      case "summarization_retry_scheduled":
        return this.#retry(frame);
      case "compaction_end":
        if (!frame.result) return;
        this.#usage(obj(obj(frame.result).usage));
        return this.#emit({ type: "compaction", tokensBefore: num(obj(frame.result).tokensBefore) });
      case "extension_error":
        return this.#emit({ type: "warning", message: `An extension of Pi failed: ${str(frame.error)}` });
      case "extension_ui_request":
        if (frame.statusKey === NAMES.wait) this.#retryAt = retryAfter(str(frame.statusText));
        if (frame.notifyType === "warning" || frame.notifyType === "error")
          this.#emit({ type: "warning", message: str(frame.message) ?? "" });
    }
  }

  #partialResult({ toolCallId, toolName, partialResult }: JsonObject): void {
    this.#savedOutput(obj(partialResult));
    const [callId = "", text] = [str(toolCallId), textOf(obj(partialResult).content)];
    if (toolName === "bash") this.#emit({ type: "tool_output", callId, text, isView: true });
  }

  #savedOutput({ details }: JsonObject): void {
    const path = str(obj(details).fullOutputPath);
    if (path !== undefined && path !== this.#saved) this.#emit({ type: "own_place", path, use: "read" });
    this.#saved = path ?? this.#saved;
  }

  #delta({ type, delta }: JsonObject): void {
    if (type !== "text_delta" && type !== "thinking_delta") return;
    this.#streamed = true;
    this.#emit({ type, text: str(delta) ?? "", messageId: this.#messageId });
  }

  #message(message: JsonObject): void {
    const messageId = this.#messageId;
    const failed = message.stopReason === "error";
    if (failed && this.#streamed) this.#emit({ type: "discarded", messageId });
    for (const { type, ...block } of failed ? [] : objects(message.content)) {
      if (type !== "text" && type !== "thinking") continue;
      const text = str(block[type]);
      if (text) this.#emit({ type, text, messageId });
    }
    this.#model = `${str(message.provider)}/${str(message.model)}`;
    this.#usage(obj(message.usage));
    this.#messages++;
    this.#streamed = false;
  }

  // Pi's input leaves the cached tokens out, and a model without prices costs 0.
  #usage({ input, cacheRead, cacheWrite, output, reasoning, cost }: JsonObject, model = this.#model): void {
    const usage = {
      inputTokens: (num(input) ?? 0) + (num(cacheRead) ?? 0) + (num(cacheWrite) ?? 0),
      cachedInputTokens: num(cacheRead),
      cacheWriteTokens: num(cacheWrite),
      outputTokens: num(output),
      reasoningTokens: num(reasoning),
      costUsd: num(obj(cost).total) || undefined,
    };
    if (isSpent(usage)) this.#emit({ type: "usage", model, usage });
  }

  #retry({ attempt, maxAttempts, delayMs, errorMessage }: JsonObject): void {
    const message = str(errorMessage) ?? "The model request failed.";
    const failure = this.failureOf(message);
    // Pi would spend its retries long before such a limit ends.
    const waitMs = (failure.retryAt?.getTime() ?? 0) - Date.now();
    const counts = {
      attempt: num(attempt) ?? 1,
      maxAttempts: num(maxAttempts),
      delayMs: waitMs > LONGEST_RETRY_WAIT_MS ? waitMs : num(delayMs),
    };
    this.#emit({ type: "retry", ...counts, code: failureCode(failure), message });
  }
}
