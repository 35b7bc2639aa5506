import type { ReinsError } from "../../core/errors.ts";
import type { Emit } from "../../driver/contract.ts";
import { failureCode, type ProviderFailure, providerError } from "../../driver/kit/failures.ts";
import { type JsonObject, num, obj, parseObject, str } from "../../support/json.ts";
import { turnFailed } from "../../support/problems.ts";
import type { RequestError } from "../../wire/pending.ts";
import type { Blocks } from "../acp/blocks.ts";
import { promptFailure } from "../acp/failures.ts";

const RETRY = /^\[Retry (\d+)\/(\d+)\] (.*)\. Retrying in (\d+)s\.\.\.$/s;
const MODE_CHANGE = /^\[MODE_UPDATE\] \w+$/;

/** A provider's error body is often passed on whole. */
function unwrap(text: string, status?: number): ProviderFailure {
  const { code, message } = obj(parseObject(text.slice(Math.max(0, text.indexOf("{"))))?.error);
  return { status: num(code) ?? status, message: str(message) ?? text };
}

/** The typed error for a failed prompt. The code is the HTTP status, but 500 for an unknown model (seen in 0.72.0). */
export function failure(error: RequestError): ReinsError {
  const code = num(error.code) ?? 0;
  if (code < 400) return promptFailure(error);
  const found = unwrap(error.message, code);
  const unknownModel = found.status === 500 && /not found|does not exist/i.test(found.message);
  return providerError(unknownModel ? { ...found, status: 404 } : found);
}

export function explainExit(output: string): ReinsError | undefined {
  // It says the same when it cannot reach Google to check the log-in (seen in 0.72.0).
  const message = "Gemini CLI's Google log-in is gone, has expired, or could not be checked.";
  return /Manual authorization is required/.test(output) ? providerError({ code: "auth", message }) : undefined;
}

/** Picks out the notices that Gemini CLI sends as if they were the model's words or thoughts (seen in 0.72.0). */
export class Notices {
  readonly #emit: Emit;
  #unanswered: ProviderFailure | undefined;
  /** How far the text after the last tool call or retry has come. */
  #answer: "none" | "begun" | "whole" = "none";

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  /** Returns whether the update was a notice. */
  take(update: JsonObject, blocks: Blocks): boolean {
    const text = str(obj(update.content).text) ?? "";
    if (update.sessionUpdate === "agent_message_chunk") {
      if (MODE_CHANGE.test(text)) return true;
      if (text !== "") this.#answer = "begun";
    }
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") this.#answer = "none";
    if (update.sessionUpdate === "usage_update") {
      // It follows each whole reply of the model.
      this.#unanswered = undefined;
      if (this.#answer === "begun") this.#answer = "whole";
      blocks.end();
    }
    if (update.sessionUpdate !== "agent_thought_chunk") return false;
    const [, attempt, most, cause, seconds] = RETRY.exec(text) ?? [];
    if (cause === undefined && obj(update._meta).retry !== true) return false;
    blocks.discard();
    this.#answer = "none";
    if (cause === undefined) return true;
    const found = unwrap(cause);
    this.#unanswered = found;
    const timing = { attempt: Number(attempt), maxAttempts: Number(most), delayMs: Number(seconds) * 1000 };
    this.#emit({ type: "retry", ...timing, code: failureCode(found), message: found.message });
    return true;
  }

  /** When a reply was blocked, or every retry of a broken one has failed, the turn still ends as if it had gone well. */
  endTurn(stopReason: unknown): ReinsError | undefined {
    const [unanswered, answer] = [this.#unanswered, this.#answer];
    [this.#unanswered, this.#answer] = [undefined, "none"];
    // It gives this reason only for a request that it finds too long to send (seen in 0.72.0).
    if (stopReason === "max_tokens")
      return providerError({ code: "context_full", message: "The request would not fit the model's context." });
    if (stopReason !== "end_turn") return undefined;
    if (unanswered !== undefined) return providerError(unanswered);
    const message = "Gemini CLI stopped without an answer. Its provider may have blocked the reply.";
    return answer === "whole" ? undefined : turnFailed(message);
  }
}
