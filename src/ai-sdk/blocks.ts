import type { LanguageModelV4StreamPart } from "@ai-sdk/provider";
import { DISCARDED, PARAGRAPH } from "./parts.ts";

type Kind = "text" | "reasoning";
type Parts = Generator<LanguageModelV4StreamPart>;

/** Turns a turn's deltas and whole blocks into the SDK's blocks, each with a start, deltas and an end. */
export class Blocks {
  readonly #turnId: string;
  /** By kind and message. */
  readonly #open = new Map<string, { id: string; sent: string }>();
  /** The messages of which anything was sent. */
  readonly #shown = new Set<string>();
  #count = 0;
  #hasText = false;

  constructor(turnId: string) {
    this.#turnId = turnId;
  }

  *add(kind: Kind, messageId: string, delta: string): Parts {
    if (delta === "") return;
    let block = this.#open.get(`${kind} ${messageId}`);
    let lead = "";
    if (block === undefined) {
      block = { id: `${this.#turnId}-${++this.#count}`, sent: "" };
      this.#open.set(`${kind} ${messageId}`, block);
      this.#shown.add(messageId);
      if (kind === "text" && this.#hasText) lead = PARAGRAPH;
      this.#hasText ||= kind === "text";
      yield { type: `${kind}-start`, id: block.id, providerMetadata: { reins: { messageId } } };
    }
    block.sent += delta;
    yield { type: `${kind}-delta`, id: block.id, delta: lead + delta };
  }

  /** A whole block repeats its deltas, if the agent gave any. */
  *complete(kind: Kind, messageId: string, text: string): Parts {
    const sent = this.#open.get(`${kind} ${messageId}`)?.sent ?? "";
    if (text.startsWith(sent)) yield* this.add(kind, messageId, text.slice(sent.length));
    yield* this.#end(kind, messageId);
  }

  /** A stream cannot take text back, so a part says which message no longer counts. */
  *discard(messageId: string): Parts {
    yield* this.#end("reasoning", messageId);
    yield* this.#end("text", messageId);
    if (this.#shown.delete(messageId))
      yield { type: "custom", kind: DISCARDED, providerMetadata: { reins: { messageId } } };
  }

  *#end(kind: Kind, messageId: string): Parts {
    const block = this.#open.get(`${kind} ${messageId}`);
    this.#open.delete(`${kind} ${messageId}`);
    if (block !== undefined) yield { type: `${kind}-end`, id: block.id };
  }
}
