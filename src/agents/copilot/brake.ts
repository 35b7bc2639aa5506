import type { Host } from "../../driver/contract.ts";
import { Arrivals } from "../../driver/kit/turn.ts";
import { type JsonObject, label, objects } from "../../support/json.ts";

const CATCH_UP_MS = 2000;
/** No hook comes right before a model call, but one of these comes on every way to it (seen in 1.0.102). */
const BEFORE_MODEL_CALL = /^(userPromptSubmitted|postToolUse|postToolUseFailure|subagentStop|preCompact)$/;

/** Keeps a session that has passed its cap from beginning another model call. */
export class Brake {
  readonly #host: Host;
  /** Each subagent's answer, which follows its usage. */
  readonly #answers = new Arrivals();

  constructor(host: Host) {
    this.#host = host;
  }

  watch(type: string, data: JsonObject, agentId: string | undefined): void {
    if (type !== "assistant.message" || agentId === undefined) return;
    if (objects(data.toolRequests).length === 0) this.#answers.arrive(agentId);
  }

  /** Resolves when a hook may be answered: at once within the budget, and otherwise once the turn is stopped. */
  async hold(hookType: unknown, { agentId }: JsonObject): Promise<void> {
    // This hook overtakes the usage of the subagent's last model call.
    if (hookType === "subagentStop") await this.#answers.wait(agentId, CATCH_UP_MS);
    if (BEFORE_MODEL_CALL.test(label(hookType))) await this.#host.calls.mayCallModel();
  }
}
