import type { ModelUsage } from "../../core/types.ts";
import type { Connection, Emit } from "../../driver/contract.ts";
import { planItems } from "../../driver/kit/plans.ts";
import { isSpent } from "../../driver/kit/usage.ts";
import { type JsonObject, label, obj, str } from "../../support/json.ts";
import type { Calls } from "./calls.ts";
import { retryEvent, turnError } from "./failures.ts";
import type { Model } from "./models.ts";
import { providerUsage, stepUsage, surcharge } from "./usage.ts";

const KNOWN_EVENTS =
  /^(catalog|command|file|global|installation|integration|lsp|mcp|message|models-dev|permission|plugin|project|pty|question|reference|server|session|todo|tui|vcs|workspace|worktree)\./;
const KNOWN_PARTS = /^(step-start|snapshot|patch|file|agent|retry|compaction|subtask)$/;

/** An assistant message of this turn. */
interface Message {
  /** The id in events. A retry writes into the same message of OpenCode's, and gets a new one here. */
  messageId: string;
  sessionId: unknown;
  model: string;
  /** It is the summary for a compaction, and no answer. */
  isSummary: boolean;
  /** Its text and reasoning parts that have not ended, by id. */
  blocks: Map<unknown, Block>;
  hasShownText: boolean;
  callIds: Set<unknown>;
  /** The usage of its running model call, if that has been reported ahead of OpenCode. */
  counted?: ModelUsage | undefined;
}

interface Block {
  type: "text" | "thinking";
  text: string;
  /** How much of the text has gone out as a whole block. */
  reported: number;
}

/** Turns OpenCode's events into ours. */
export class Decoder {
  /** The size of the main agent's latest request and reply. */
  usedTokens: number | undefined;
  readonly #info: Connection["info"];
  readonly #calls: Calls;
  readonly #emit: Emit;
  readonly #messages = new Map<unknown, Message>();

  constructor(info: Connection["info"], calls: Calls, emit: Emit) {
    this.#info = info;
    this.#calls = calls;
    this.#emit = emit;
  }

  /** Forgets a turn's messages. OpenCode updates old parts when it prunes them, and those must not count again. */
  reset(): void {
    this.#messages.clear();
  }

  /** Reports the model call that made a tool call, before OpenCode does. */
  countEarly(callId: string, given: JsonObject, models: readonly Model[]): void {
    const message = [...this.#messages.values()].findLast(({ callIds }) => callIds.has(callId));
    if (message?.counted !== undefined) return;
    const usage = providerUsage(given, models.find(({ id }) => id === message?.model)?.price);
    if (message === undefined || !isSpent(usage)) {
      const late = "The model call that starts a subagent is counted only when the subagent ends";
      return this.#emit({ type: "warning", message: `${late}, so the cap may be passed by one call more.` });
    }
    message.counted = usage;
    this.#spend(message, usage);
  }

  decode(type: string, event: JsonObject): void {
    const parentCallId = this.#calls.parentOf(event.sessionID);
    switch (type) {
      case "message.part.delta":
        return this.#delta(event, parentCallId);
      case "message.part.updated":
        return this.#part(obj(event.part));
      case "message.updated":
        return this.#message(obj(event.info));
      case "session.status":
        return obj(event.status).type === "retry" ? this.#retry(event, parentCallId) : undefined;
      case "todo.updated":
        return this.#emit({ type: "plan", items: planItems(event.todos, "content"), parentCallId });
      case "session.compacted":
        return this.#emit({ type: "compaction", parentCallId });
      case "session.error":
        if (event.sessionID !== undefined) return;
        return this.#emit({ type: "warning", message: turnError(obj(event.error)).message });
      default:
        if (!KNOWN_EVENTS.test(type)) this.#emit({ type: "native", unrecognized: type });
    }
  }

  #message({ id, role, sessionID, providerID, modelID, summary }: JsonObject): void {
    if (role !== "assistant" || this.#messages.has(id)) return;
    const [model, isSummary] = [`${label(providerID)}/${label(modelID)}`, summary === true];
    const message = { messageId: label(id), sessionId: sessionID, model, isSummary };
    this.#messages.set(id, { ...message, blocks: new Map(), callIds: new Set(), hasShownText: false });
    if (sessionID === this.#info.sessionId && !isSummary) this.#info.model = model;
  }

  #delta({ messageID, partID, field, delta }: JsonObject, parentCallId: string | undefined): void {
    const message = this.#messages.get(messageID);
    const block = message?.blocks.get(partID);
    if (message === undefined || block === undefined || field !== "text" || typeof delta !== "string") return;
    block.text += delta;
    message.hasShownText = true;
    const type = block.type === "text" ? "text_delta" : "thinking_delta";
    this.#emit({ type, text: delta, messageId: message.messageId, parentCallId });
  }

  #part(part: JsonObject): void {
    const message = this.#messages.get(part.messageID);
    if (message === undefined) return;
    if (part.type === "text" || part.type === "reasoning") return this.#block(message, part);
    if (part.type === "step-finish") return this.#usage(message, part);
    if (part.type === "tool") {
      message.callIds.add(part.callID);
      // Some providers end a text only after the calls that follow it.
      for (const block of message.blocks.values()) this.#report(message, block);
      return this.#calls.update(part);
    }
    if (!KNOWN_PARTS.test(label(part.type))) this.#emit({ type: "native", unrecognized: `part ${label(part.type)}` });
  }

  #block(message: Message, part: JsonObject): void {
    if (message.isSummary) return;
    const known = message.blocks.get(part.id);
    const text = str(part.text) ?? "";
    if (obj(part.time).end === undefined) {
      const type = part.type === "text" ? "text" : "thinking";
      if (known === undefined) message.blocks.set(part.id, { type, text, reported: 0 });
    } else if (known !== undefined) {
      message.blocks.delete(part.id);
      this.#report(message, { ...known, text });
    }
  }

  #report(message: Message, block: Block): void {
    const text = block.text.slice(block.reported);
    block.reported = block.text.length;
    if (text === "") return;
    message.hasShownText = true;
    const parentCallId = this.#calls.parentOf(message.sessionId);
    this.#emit({ type: block.type, text, messageId: message.messageId, parentCallId });
  }

  #retry({ sessionID, status }: JsonObject, parentCallId: string | undefined): void {
    const retry = retryEvent(obj(status));
    const [id, message] = [...this.#messages].findLast(([, { sessionId }]) => sessionId === sessionID) ?? [];
    if (message !== undefined) message.counted = undefined;
    if (message?.hasShownText) {
      this.#emit({ type: "discarded", messageId: message.messageId, parentCallId });
      message.blocks.clear();
      Object.assign(message, { messageId: `${label(id)}-${retry.attempt}`, hasShownText: false });
    }
    this.#emit({ ...retry, parentCallId });
  }

  #usage(message: Message, part: JsonObject): void {
    const [usage, early] = [stepUsage(part), message.counted];
    message.counted = undefined;
    if (!isSpent(usage)) return;
    if (message.sessionId === this.#info.sessionId)
      this.usedTokens = (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0);
    this.#spend(message, early ? surcharge(early, usage) : usage);
  }

  #spend({ model, sessionId }: Message, usage: ModelUsage | undefined): void {
    if (usage !== undefined) this.#emit({ type: "usage", model, usage, parentCallId: this.#calls.parentOf(sessionId) });
  }
}
