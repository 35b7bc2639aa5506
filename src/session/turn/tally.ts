import type { AgentEvent, Denial, TurnResult, Usage } from "../../core/types.ts";
import type { EventOf } from "../../driver/contract.ts";
import { withUsage } from "../../driver/kit/usage.ts";
import { compact } from "../../support/json.ts";

type Block = EventOf<"text" | "thinking">;

/** Builds a turn's result from its events alone, so that the two cannot disagree. */
export class Tally {
  /** The main agent's text, by message. */
  readonly #messages = new Map<string, string[]>();
  /** The messages from before a hand-over, after which ids may repeat. */
  readonly #earlier: string[][] = [];
  /** Deltas whose whole block has not arrived, by message. */
  readonly #previews = { text: new Map<string, Block>(), thinking: new Map<string, Block>() };
  readonly #calls = new Map<string, EventOf<"tool_call">>();
  readonly #changedFiles = new Set<string>();
  readonly #denials: Denial[] = [];
  readonly #warnings: string[] = [];
  /** The main agent's blocks since its last tool call, with no secret masked. */
  #answer: Block[] = [];
  /** The messages whose block began before that call, and had not arrived whole. */
  #overtaken = new Set<string>();
  #usage: Usage = { byModel: {} };

  /** `plain` is the same event before its secrets were masked. */
  add(event: AgentEvent, plain: AgentEvent = event): void {
    switch (event.type) {
      case "text_delta":
      case "thinking_delta":
        return this.#preview(event);
      case "text":
      case "thinking":
        if (plain.type === "text" && plain.parentCallId === undefined) this.#noteAnswer(plain);
        this.#previews[event.type].delete(event.messageId);
        if (event.type === "thinking" || event.parentCallId !== undefined || event.text.trim() === "") return;
        if (!this.#messages.get(event.messageId)?.push(event.text)) this.#messages.set(event.messageId, [event.text]);
        return;
      case "discarded":
        for (const map of [this.#previews.text, this.#previews.thinking, this.#messages]) map.delete(event.messageId);
        this.#answer = this.#answer.filter(({ messageId }) => messageId !== event.messageId);
        return;
      case "tool_call":
        if (event.parentCallId === undefined)
          [this.#answer, this.#overtaken] = [[], new Set(this.#previews.text.keys())];
        return void this.#calls.set(event.callId, event);
      case "tool_result":
        return void this.#calls.delete(event.callId);
      case "file_changed":
        return void this.#changedFiles.add(event.path);
      case "permission":
        return this.#permission(event);
      case "warning":
        return void this.#warnings.push(event.message);
      case "usage":
        this.#usage = withUsage(this.#usage, event.model, event.usage);
    }
  }

  /** The turn goes on after a failure. What was said before is no answer. */
  carryOn(): void {
    this.#earlier.push(...this.#messages.values());
    this.#messages.clear();
    [this.#answer, this.#overtaken] = [[], new Set()];
  }

  /** The blocks that were cut off while they streamed. */
  unfinishedBlocks(): Block[] {
    return [...this.#previews.thinking.values(), ...this.#previews.text.values()];
  }

  /** The last message, unless a tool call followed it: a remark on the way is no answer. Its secrets are not masked. */
  get answer(): string {
    const last = this.#answer.at(-1)?.messageId;
    return this.#answer.flatMap(({ messageId, text }) => (messageId === last ? text : [])).join("\n\n");
  }

  summary(): Pick<TurnResult, "text" | "messages" | "changedFiles" | "denials" | "warnings" | "usage"> {
    const messages = [...this.#earlier, ...this.#messages.values()].map((blocks) => blocks.join("\n\n"));
    return {
      text: messages.at(-1) ?? "",
      messages,
      changedFiles: [...this.#changedFiles],
      denials: this.#denials,
      warnings: this.#warnings,
      usage: this.#usage,
    };
  }

  #noteAnswer(block: Block): void {
    if (!this.#overtaken.delete(block.messageId) && block.text.trim() !== "") this.#answer.push(block);
  }

  #preview({ type: deltaType, text, messageId, parentCallId }: EventOf<"text_delta" | "thinking_delta">): void {
    const type = deltaType === "text_delta" ? "text" : "thinking";
    const block = this.#previews[type].get(messageId);
    if (block !== undefined) block.text += text;
    else this.#previews[type].set(messageId, { type, text, messageId, parentCallId });
  }

  #permission({ callId, tool, decision, by, reason = "", suggestions }: EventOf<"permission">): void {
    if (decision === "allow") return;
    const { nativeTool = tool, input = {} } = this.#calls.get(callId) ?? {};
    this.#denials.push(compact({ callId, tool, nativeTool, input, by, reason, suggestions }));
  }
}
