import type { Host, Verdict } from "../../driver/contract.ts";
import { readQuestion } from "../../driver/kit/requests.ts";
import { type JsonObject, label, obj, objects, str } from "../../support/json.ts";
import type { Calls } from "./calls.ts";
import type { Client } from "./client.ts";

/** Answers OpenCode's own permission prompts and its questions. */
export class Requests {
  readonly #host: Host;
  readonly #client: Client;
  readonly #calls: Calls;
  readonly #waiting = new Map<unknown, AbortController>();
  /** Each settles when its prompt has been approved, or is known to be denied. */
  readonly #deciding = new Set<Promise<unknown>>();

  constructor(host: Host, client: Client, calls: Calls) {
    this.#host = host;
    this.#client = client;
    this.#calls = calls;
  }

  watch(type: string, event: JsonObject): void {
    if (type === "permission.asked") void this.#permission(event, this.#signalFor(event.id));
    else if (type === "question.asked") void this.#question(event, this.#signalFor(event.id));
    else if (type === "permission.v2.asked" || type === "question.v2.asked") void this.#decline(type, event);
    else if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
      this.#waiting.get(event.requestID)?.abort();
      this.#waiting.delete(event.requestID);
    }
  }

  #signalFor(id: unknown): AbortSignal {
    const withdrawn = new AbortController();
    this.#waiting.set(id, withdrawn);
    return withdrawn.signal;
  }

  async #permission(request: JsonObject, signal: AbortSignal): Promise<void> {
    const path = `/permission/${label(request.id)}/reply`;
    const deciding = this.#decide(request, signal).then(async (verdict) => {
      if (verdict.decision === "allow") await this.#reply(path, { reply: "once" });
      return verdict;
    });
    this.#deciding.add(deciding);
    const verdict = await deciding;
    this.#deciding.delete(deciding);
    if (verdict.decision === "allow") return;
    // One rejection also rejects every other prompt that waits (seen in 1.19.5), so approvals go first.
    while (this.#deciding.size > 0) await Promise.all(this.#deciding);
    await this.#reply(path, { reply: "reject", message: verdict.reason });
  }

  async #decide(request: JsonObject, signal: AbortSignal): Promise<Verdict> {
    const context = { signal, fixedInput: true };
    const passed = this.#calls.passed.get(obj(request.tool).callID);
    if (passed !== undefined) return this.#host.calls.approve(passed.call, context);
    // A prompt that belongs to no call is shown as a call of its own.
    const { id, sessionID, permission, metadata } = request;
    const call = this.#calls.describe(label(id), sessionID, str(permission) ?? "unknown", obj(metadata));
    const verdict = await this.#host.calls.approve(call, context);
    this.#host.events.emit({
      type: "tool_result",
      callId: call.callId,
      output: "",
      isError: verdict.decision === "deny",
    });
    return verdict;
  }

  async #question(request: JsonObject, signal: AbortSignal): Promise<void> {
    const questions = objects(request.questions).map((one) => readQuestion(one, one.multiple));
    // Empty answers read as "Unanswered" to the model.
    const answers = (await this.#host.user.ask(questions, signal)) ?? questions.map(() => []);
    await this.#reply(`/question/${label(request.id)}/reply`, { answers });
  }

  /** These come from its newer API, which the driver does not use. Only a raw request leads to one (seen in 1.19.5). */
  async #decline(type: string, { id, sessionID }: JsonObject): Promise<void> {
    const session = `/api/session/${label(sessionID)}`;
    if (type === "question.v2.asked") await this.#reply(`${session}/question/${label(id)}/reject`, {});
    else await this.#reply(`${session}/permission/${label(id)}/reply`, { reply: "reject" });
  }

  /** A reply is refused when an interrupt has removed its request, and then nothing waits for it. */
  async #reply(path: string, body: JsonObject): Promise<void> {
    await this.#client.post(path, body).catch(() => {});
  }
}
