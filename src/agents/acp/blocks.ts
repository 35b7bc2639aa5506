import type { Emit } from "../../driver/contract.ts";

type Kind = "text" | "thinking";

/** Builds whole blocks from chunks. The protocol marks no end: a block lasts until something else comes. */
export class Blocks {
  readonly #emit: Emit;
  #messages = 0;
  #messageId: string | undefined;
  #open: { kind: Kind; nativeId: string | undefined; text: string } | undefined;
  #lastText: { messageId: string; text: string } | undefined;

  constructor(emit: Emit) {
    this.#emit = emit;
  }

  add(kind: Kind, text: string, nativeId: string | undefined): void {
    if (text === "") return;
    if (this.#open?.kind !== kind) this.#endBlock();
    else if (this.#open.nativeId !== nativeId) this.end();
    this.#messageId ??= `message-${++this.#messages}`;
    this.#open ??= { kind, nativeId, text: "" };
    this.#open.text += text;
    this.#emit({ type: `${kind}_delta`, text, messageId: this.#messageId });
  }

  /** Ends the message. */
  end(): void {
    this.#endBlock();
    this.#messageId = undefined;
  }

  /** Withdraws the message, which the agent will write again. */
  discard(): void {
    if (this.#messageId !== undefined) this.#emit({ type: "discarded", messageId: this.#messageId });
    this.#open = undefined;
    this.#messageId = undefined;
  }

  /** Withdraws the last whole text, lets `before` report what belongs before it, and tells it again. */
  insertBeforeLast(before: () => void): void {
    const last = this.#lastText;
    if (last !== undefined) this.#emit({ type: "discarded", messageId: last.messageId });
    before();
    this.add("text", last?.text ?? "", undefined);
    this.end();
  }

  #endBlock(): void {
    const [open, messageId] = [this.#open, this.#messageId];
    this.#open = undefined;
    if (open === undefined || messageId === undefined) return;
    if (open.kind === "text") this.#lastText = { messageId, text: open.text };
    this.#emit({ type: open.kind, text: open.text, messageId });
  }
}
