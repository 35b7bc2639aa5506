import { type JsonObject, obj, str } from "../../support/json.ts";
import { deferred } from "../../support/waiting.ts";
import type { Client } from "./client.ts";

/** One turn's steering. OpenCode reads its history before each model call, so a message only has to be stored. */
export class Steering {
  readonly #client: Client;
  readonly #path: string;
  /** Resolves once the prompt is being answered, or never will be. Text stored sooner could come before it. */
  readonly #begun = deferred();
  #isOpen = true;
  /** OpenCode takes these from the latest user message, so steering repeats the prompt's. */
  #settings: JsonObject | undefined;
  #storing: Promise<unknown> = Promise.resolve();
  /** The ids of the last message that was stored, and of the last that the model was given. Ids sort by time. */
  #stored = "";
  #heard = "";

  constructor(client: Client, sessionId: string) {
    this.#client = client;
    this.#path = `/session/${sessionId}/message`;
  }

  /** Sees each update of a message of the main agent. */
  watch({ role, agent, model, parentID, summary }: JsonObject): void {
    const { providerID, modelID, variant } = obj(model);
    if (role === "user") {
      if (this.#heard === "") this.#settings = { agent, model: { providerID, modelID }, variant };
    } else if (summary !== true) {
      const id = str(parentID) ?? "";
      if (id > this.#heard) this.#heard = id;
      this.#begun.resolve();
    }
  }

  async add(text: string): Promise<boolean> {
    await this.#begun.promise;
    if (!this.#isOpen) return false;
    const body = { ...this.#settings, noReply: true, parts: [{ type: "text", text }] };
    const storing = this.#client.post(this.#path, body).then((reply) => {
      this.#stored = str(obj(obj(reply).info).id) ?? "";
    });
    this.#storing = storing.catch(() => {});
    await storing;
    return true;
  }

  /** Takes no more text. Resolves when all that it took is stored. */
  async close(): Promise<void> {
    this.#isOpen = false;
    this.#begun.resolve();
    await this.#storing;
  }

  /** The message that sets OpenCode to work on text that came after its last look. It adds nothing to the history. */
  get reminder(): JsonObject | undefined {
    return this.#stored > this.#heard ? { ...this.#settings, messageID: this.#stored, parts: [] } : undefined;
  }
}
