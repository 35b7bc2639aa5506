import type { JsonObject } from "../../support/json.ts";

/** Sends a message, and resolves with the reply. */
type Send = (message: JsonObject) => Promise<JsonObject>;

/**
 * One turn's steering. Text that arrives during a command sends the command to the background, and its
 * end then costs another model call (seen in 1.0.102). So text waits here until the running tools have ended.
 */
export class Steering {
  readonly #send: Send;
  readonly #onError: (error: Error) => void;
  readonly #waiting: string[] = [];
  readonly #running = new Set<unknown>();
  /** How many of the running calls have had their last hook, which names no call. */
  #ending = 0;
  /** The ids of the messages that were sent, and of those that the model was given. */
  readonly #sent: Promise<unknown>[] = [];
  readonly #heard = new Set<unknown>();

  constructor(send: Send, onError: (error: Error) => void) {
    this.#send = send;
    this.#onError = onError;
  }

  get isPending(): boolean {
    return this.#waiting.length + this.#sent.length > 0;
  }

  async add(text: string): Promise<void> {
    this.#waiting.push(text);
    await this.#sendIfFree();
  }

  /** Sees each event of the main agent. */
  watch(type: string, data: JsonObject): void {
    if (type === "user.message") this.#heard.add(data.messageId);
    if (type === "tool.execution_start") this.#running.add(data.toolCallId);
    if (type !== "tool.execution_complete") return;
    this.#running.delete(data.toolCallId);
    this.#ending = Math.max(0, this.#ending - 1);
    void this.#sendIfFree();
  }

  /** The hook after a tool waits for this, so that the text is in time for the next model call. */
  async toolEnded(): Promise<void> {
    this.#ending++;
    await this.#sendIfFree();
  }

  /** Forgets the text that waits. Resolves when none is on its way, which an abort would miss. */
  async drop(): Promise<void> {
    this.#waiting.length = 0;
    await Promise.all(this.#sent);
  }

  /** For when Copilot has gone idle: whether there is text that the model had not been given by then. */
  async cameTooLate(): Promise<boolean> {
    const heard = new Set(this.#heard);
    this.#running.clear();
    void this.#sendIfFree();
    return (await Promise.all(this.#sent.splice(0))).some((id) => !heard.has(id));
  }

  async #sendIfFree(): Promise<void> {
    if (this.#waiting.length === 0 || this.#running.size > this.#ending) return;
    const prompt = this.#waiting.splice(0).join("\n\n");
    const sent = this.#send({ prompt, mode: "immediate" });
    this.#sent.push(sent.then(({ messageId }) => messageId, this.#onError));
    await this.#sent.at(-1);
  }
}
