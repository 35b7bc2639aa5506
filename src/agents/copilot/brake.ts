import type { Host } from "../../driver/host.ts";
import { type JsonObject, label, objects } from "../../support/json.ts";
import { type Deferred, deferred, settlesWithin } from "../../support/waiting.ts";

const CATCH_UP_MS = 2000;
/** No hook comes right before a model call, but one of these comes on every way to it (seen in 1.0.102). */
const BEFORE_MODEL_CALL = /^(userPromptSubmitted|postToolUse|postToolUseFailure|subagentStop|preCompact)$/;

/** Keeps a session that has passed its cap from beginning another model call. */
export class Brake {
  readonly #host: Host;
  /** For each subagent, resolves when its answer has been read, which follows the usage. */
  readonly #answers = new Map<unknown, Deferred<void>>();

  constructor(host: Host) {
    this.#host = host;
  }

  watch(type: string, data: JsonObject, agentId: string | undefined): void {
    if (type !== "assistant.message" || agentId === undefined) return;
    if (objects(data.toolRequests).length === 0) this.#answerOf(agentId).resolve();
  }

  /** Resolves when a hook may be answered: at once within the budget, and otherwise once the turn is stopped. */
  async hold(hookType: unknown, { agentId }: JsonObject): Promise<void> {
    if (hookType === "subagentStop") {
      // This hook overtakes the usage of the subagent's last model call.
      await settlesWithin(this.#answerOf(agentId).promise, CATCH_UP_MS);
      this.#answers.delete(agentId);
    }
    if (BEFORE_MODEL_CALL.test(label(hookType))) await this.#host.mayCallModel();
  }

  #answerOf(agentId: unknown): Deferred<void> {
    const answer = this.#answers.get(agentId) ?? deferred();
    this.#answers.set(agentId, answer);
    return answer;
  }
}
