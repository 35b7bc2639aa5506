import { type JsonObject, obj, objects, str } from "../../../support/json.ts";

/** The texts of a message, without the model's thoughts. */
export function textIn(content: unknown): string {
  const parts = objects([content].flat()).filter(({ thought }) => !thought);
  return str(content) ?? parts.map(({ text }) => str(text) ?? "").join("");
}

/** What the user typed, if the message is a prompt. Gemini CLI also writes in the user's name (seen in 0.72.0). */
export function typedIn({ type, content, displayContent }: JsonObject): string | undefined {
  if (type !== "user" || objects(content).some((part) => "functionResponse" in part)) return undefined;
  const text = textIn(displayContent ?? content);
  if (/^\s*<(session_context|hook_context|state_snapshot)>|^(System: )?Please continue\.$/.test(text)) return undefined;
  return text.replace(/^\u200b/, "");
}

const AFTER_SUMMARY = "Got it. Thanks for the additional context!";

/**
 * Folds the records of a chat file into its messages. The file also tracks what the model is still given: it drops a
 * turn that failed, and replaces old turns with a summary and copies of the newest. Here those turns stay as they were.
 */
export class Chat {
  readonly messages: JsonObject[] = [];
  readonly #indexes = new Map<unknown, number>();

  take(record: JsonObject): void {
    if (typeof record.$rewindTo === "string") this.#rewind(record.$rewindTo);
    else if (typeof record.id === "string") this.#put(record);
    else if (record.$patch !== undefined) this.#dropCopies(obj(record.$patch));
    const all = objects(obj(record.$set).messages ?? record.messages);
    if (all.length === 0) return;
    // Older versions write the whole list in the place of a patch.
    const ids = new Set(all.map(({ id }) => id));
    const removeIds = [...this.#indexes.keys()].filter((id) => !ids.has(id));
    for (const message of all) if (!this.#indexes.has(message.id)) this.#put(message);
    this.#dropCopies({ removeIds });
  }

  #put(message: JsonObject): void {
    const index = this.#indexes.get(message.id) ?? this.messages.length;
    this.#indexes.set(message.id, index);
    this.messages[index] = message;
  }

  #cut(length: number): JsonObject[] {
    const cut = this.messages.splice(length);
    for (const { id } of cut) this.#indexes.delete(id);
    return cut;
  }

  #rewind(id: string): void {
    const named = this.#indexes.get(id);
    if (named === undefined) return;
    const index = this.#indexes.get(this.messages[named]?.original) ?? named;
    const undone = this.messages.slice(index).filter(({ type }) => type === "user" || type === "gemini");
    const hasFailed = undone.at(-1)?.type === "user" && undone.slice(1).every((one) => typedIn(one) === undefined);
    if (!hasFailed) this.#cut(index);
  }

  /** When the model's history is rebuilt, it is written again under new ids, and all that came before is removed. */
  #dropCopies({ removeIds }: JsonObject): void {
    const removed = (Array.isArray(removeIds) ? removeIds : []).map((id) => this.#indexes.get(id) ?? -1);
    const start = removed.reduce((a, b) => Math.max(a, b), -1) + 1;
    const rest = this.messages.slice(start);
    const replies = rest.filter(({ type }) => type === "gemini");
    // A copy names no model.
    if (start === 0 || replies.length === 0 || replies.some(({ model }) => model !== undefined)) return;
    this.#cut(start);
    if (replies.some(({ content }) => textIn(content) === AFTER_SUMMARY))
      this.messages.push({ type: "compaction", timestamp: rest[0]?.timestamp });
    // A later rewind may name a copy, and a later rebuilding removes them.
    const prompts = this.messages.filter((one) => typedIn(one) !== undefined);
    const copies = rest.toReversed().map((copy) => {
      const isPrompt = prompts.length > 0 && typedIn(copy) === typedIn(obj(prompts.at(-1)));
      return { id: copy.id, type: "copy", original: isPrompt ? prompts.pop()?.id : undefined };
    });
    for (const copy of copies.reverse()) this.#put(copy);
  }
}
