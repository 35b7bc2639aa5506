import type { AgentEvent, Failure, TurnResult } from "../../index.ts";
import type { WireEvent } from "./run.ts";

/** The longest tool output or finished diff that is sent whole, in characters. */
const MOST_TEXT = 2 ** 20;

/** The events that AG-UI has no word for. Each goes out as a `CUSTOM` event named `reins.<type>`. */
const PASSED_ON = new Set<AgentEvent["type"]>([
  "user_message",
  "tool_output",
  "file_changed",
  "permission",
  "question",
  "plan",
  "budget",
  "retry",
  "agent_switched",
  "rate_limit",
  "compaction",
  "warning",
]);

export const custom = (name: string, value: object): WireEvent => ({ type: "CUSTOM", name: `reins.${name}`, value });

export function clipped(text: string): string {
  if (text.length <= MOST_TEXT) return text;
  return `${text.slice(0, MOST_TEXT).toWellFormed()}\n[${text.length - MOST_TEXT} more characters were left out]`;
}

export function failing({ code, message, retryable, retryAt }: Failure): WireEvent {
  return { type: "RUN_ERROR", code, message, metadata: { retryable, retryAt } };
}

/** The last event of a turn's last run. */
export function ending(result: TurnResult): WireEvent {
  const usage = Object.entries(result.usage.byModel).map(([model, spent]) => {
    const { inputTokens, outputTokens, reasoningTokens, cachedInputTokens, cacheWriteTokens } = spent;
    return {
      model,
      inputTokens,
      outputTokens,
      reasoningTokens,
      cachedInputTokens,
      cacheWriteInputTokens: cacheWriteTokens,
    };
  });
  if (result.error) return { ...failing(result.error), usage };
  if (result.status === "interrupted") return { type: "RUN_FINISHED", outcome: { type: "cancelled" }, usage };
  return { type: "RUN_FINISHED", outcome: { type: "success" }, result, usage };
}

/** A block of text or reasoning that is being written. */
interface Block {
  kind: "text" | "thinking";
  source: string;
  sent: string;
  /** Its AG-UI messages: a new one in each run that it reaches into. */
  ids: string[];
  open?: { messageId: string; subagentRunId: string | undefined } | undefined;
}

type BlockEvent = Extract<AgentEvent, { type: "text" | "thinking" | "text_delta" | "thinking_delta" }>;

/** Turns one turn's events into AG-UI's. */
export class Translator {
  /** Agents' ids may repeat after a restart or a hand-over, and a client's must be unique in the thread. */
  readonly #prefix: string;
  readonly #emit: (event: WireEvent) => void;
  #count = 0;
  readonly #blocks = new Map<string, Block>();
  /** The AG-UI messages that were made from each of the agent's. */
  readonly #made = new Map<string, string[]>();
  /** By the call that started them. */
  readonly #subagents = new Map<string, { id: string; isOpen: boolean }>();

  constructor(turnId: string, emit: (event: WireEvent) => void) {
    this.#prefix = turnId.slice(0, 8);
    this.#emit = emit;
  }

  toolCallId(callId: string): string {
    return `${this.#prefix}-${callId}`;
  }

  add(event: AgentEvent): void {
    switch (event.type) {
      case "text_delta":
      case "thinking_delta":
        return this.#write(this.#blockOf(event), event.text, event);
      case "text":
      case "thinking":
        return this.#complete(event);
      case "discarded":
        for (const block of this.#blocks.values()) if (block.source === event.messageId) this.#drop(block);
        this.#discard(this.#made.get(event.messageId) ?? []);
        return void this.#made.delete(event.messageId);
      case "tool_call": {
        const call = { toolCallId: this.toolCallId(event.callId), subagentRunId: this.#subagentOf(event) };
        this.#emit({ type: "TOOL_CALL_START", ...call, toolCallName: event.tool, parentMessageId: this.#newId() });
        this.#emit({ type: "TOOL_CALL_ARGS", ...call, delta: JSON.stringify(event.input) });
        return this.#emit({ type: "TOOL_CALL_END", ...call });
      }
      case "tool_result": {
        const { callId, output, isError, exitCode } = event;
        this.#endSubagent(callId, "success");
        const call = { toolCallId: this.toolCallId(callId), subagentRunId: this.#subagentOf(event) };
        const result = { messageId: this.#newId(), role: "tool", content: clipped(output) };
        return this.#emit({ type: "TOOL_CALL_RESULT", ...call, ...result, metadata: { isError, exitCode } });
      }
      default:
        if (event.type === "agent_switched") this.#made.clear();
        if (PASSED_ON.has(event.type)) this.#passOn(event);
    }
  }

  /** Ends all that is open, as AG-UI demands before a run ends. After `suspended`, the next run opens it again. */
  endRun(outcome: "success" | "suspended"): void {
    for (const block of this.#blocks.values()) this.#close(block);
    for (const callId of this.#subagents.keys()) this.#endSubagent(callId, outcome);
  }

  #newId(): string {
    return `${this.#prefix}.${++this.#count}`;
  }

  #passOn(event: AgentEvent): void {
    const { type, raw, seq, at, turnId, parentCallId, parts, callId, ...value }: Record<string, unknown> = event;
    if (typeof callId === "string") value.toolCallId = this.toolCallId(callId);
    if (typeof value.diff === "string") value.diff = clipped(value.diff);
    this.#emit({ ...custom(event.type, value), subagentRunId: this.#subagentOf(event) });
  }

  #blockOf({ type, messageId: source }: BlockEvent): Block {
    const kind = type.startsWith("text") ? "text" : "thinking";
    const block = this.#blocks.get(`${kind} ${source}`) ?? { kind, source, sent: "", ids: [] };
    this.#blocks.set(`${kind} ${source}`, block);
    return block;
  }

  #write(block: Block, delta: string, event: AgentEvent): void {
    if (delta === "") return;
    const family = block.kind === "text" ? "TEXT_MESSAGE" : "REASONING_MESSAGE";
    if (block.open === undefined) {
      block.open = { messageId: this.#newId(), subagentRunId: this.#subagentOf(event) };
      block.ids.push(block.open.messageId);
      this.#made.set(block.source, [...(this.#made.get(block.source) ?? []), block.open.messageId]);
      if (block.kind === "thinking") this.#emit({ type: "REASONING_START", ...block.open });
      this.#emit({ type: `${family}_START`, ...block.open, role: block.kind === "text" ? "assistant" : "reasoning" });
    }
    block.sent += delta;
    this.#emit({ type: `${family}_CONTENT`, ...block.open, delta });
  }

  /** The whole block is the truth. AG-UI can only append, so a preview that differs from it is discarded. */
  #complete(event: BlockEvent): void {
    const block = this.#blockOf(event);
    if (event.text.startsWith(block.sent)) this.#write(block, event.text.slice(block.sent.length), event);
    else if (event.text.trim() !== block.sent.trim()) {
      this.#close(block);
      this.#discard(block.ids);
      this.#write(block, event.text, event);
    }
    this.#drop(block);
  }

  #drop(block: Block): void {
    this.#close(block);
    this.#blocks.delete(`${block.kind} ${block.source}`);
  }

  #close(block: Block): void {
    if (block.open === undefined) return;
    const ends = block.kind === "text" ? ["TEXT_MESSAGE_END"] : ["REASONING_MESSAGE_END", "REASONING_END"];
    for (const type of ends) this.#emit({ type, ...block.open });
    block.open = undefined;
  }

  #discard(messageIds: string[]): void {
    if (messageIds.length > 0) this.#emit(custom("discarded", { messageIds }));
  }

  /** Announces a subagent with its first event of each run. One that outlives its call is announced as a new one. */
  #subagentOf({ parentCallId }: AgentEvent): string | undefined {
    if (parentCallId === undefined) return undefined;
    const { id, isOpen } = this.#subagents.get(parentCallId) ?? { id: this.#newId(), isOpen: false };
    if (isOpen) return id;
    this.#subagents.set(parentCallId, { id, isOpen: true });
    const parentToolCallId = this.toolCallId(parentCallId);
    this.#emit({ type: "SUBAGENT_STARTED", subagentRunId: id, name: "subagent", parentToolCallId });
    return id;
  }

  #endSubagent(callId: string, type: "success" | "suspended"): void {
    const subagent = this.#subagents.get(callId);
    if (subagent === undefined || (type === "suspended" && !subagent.isOpen)) return;
    const subagentRunId = this.#subagentOf({ type: "native", parentCallId: callId });
    this.#emit({ type: "SUBAGENT_FINISHED", subagentRunId, outcome: { type } });
    if (type === "suspended") this.#subagents.set(callId, { id: subagent.id, isOpen: false });
    else this.#subagents.delete(callId);
  }
}
