import { messageOf } from "../../support/errors.ts";
import { type JsonObject, obj, str } from "../../support/json.ts";
import { OpenRequests, PendingRequests, RequestError } from "../../wire/pending.ts";
import type { SendFrame } from "../../wire/shapes.ts";

export type ControlHandler = (request: JsonObject, signal: AbortSignal) => Promise<JsonObject>;

/** Claude Code's control protocol: requests in both directions, beside the conversation. */
export class ControlChannel {
  readonly #pending: PendingRequests;
  send: SendFrame = () => {};
  readonly #handle: ControlHandler;
  readonly #open = new OpenRequests();
  #lastId = 0;

  constructor(ended: AbortSignal, handle: ControlHandler) {
    this.#pending = new PendingRequests(ended);
    this.#handle = handle;
  }

  async request(subtype: string, params: JsonObject = {}, timeoutMs?: number): Promise<JsonObject> {
    const id = `reins-${++this.#lastId}`;
    this.send({ type: "control_request", request_id: id, request: { ...params, subtype } });
    return obj(await this.#pending.expect(id, subtype, timeoutMs));
  }

  /** Returns whether the frame belonged to this protocol. */
  receive(frame: JsonObject): boolean {
    if (frame.type === "control_request") {
      void this.#answer(frame.request_id, obj(frame.request));
    } else if (frame.type === "control_cancel_request") {
      this.#open.withdraw(frame.request_id);
    } else if (frame.type === "control_response") {
      const { subtype, request_id: id, response, error, error_code: code } = obj(frame.response);
      if (subtype === "success") this.#pending.resolve(id, response);
      else this.#pending.reject(id, new RequestError(str(error) ?? "Unknown error", code));
    } else {
      return false;
    }
    return true;
  }

  async #answer(id: unknown, request: JsonObject): Promise<void> {
    const answering = this.#open.answer(id, (signal) => this.#handle(request, signal));
    const reply = await answering.then(
      (response) => ({ subtype: "success", response }),
      (error) => ({ subtype: "error", error: messageOf(error) }),
    );
    this.send({ type: "control_response", response: { ...reply, request_id: id } });
  }
}
