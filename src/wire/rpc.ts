import { messageOf } from "../support/errors.ts";
import { compact, isObject, type JsonObject, obj, str } from "../support/json.ts";
import { OpenRequests, PendingRequests, RequestError } from "./pending.ts";
import type { SendFrame } from "./shapes.ts";

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

export interface RpcHandlers {
  /** Answers a request from the agent. Returning `undefined` in place of a promise means that the method is unknown. */
  onRequest(method: string, params: JsonObject, signal: AbortSignal): Promise<unknown> | undefined;
  onNotification(method: string, params: JsonObject): void;
}

/** Both ends of JSON-RPC over frames. Every request from the agent gets exactly one answer. */
export class RpcPeer {
  readonly #pending: PendingRequests;
  readonly #handlers: RpcHandlers;
  readonly #open = new OpenRequests();
  #send: SendFrame = () => {};
  #lastId = 0;

  constructor(ended: AbortSignal, handlers: RpcHandlers) {
    this.#pending = new PendingRequests(ended);
    this.#handlers = handlers;
  }

  connect(send: SendFrame): void {
    this.#send = send;
  }

  /** Rejects with a RequestError for an error reply, and with a ReinsError on a timeout or the agent's end. */
  async request(method: string, params: JsonObject, timeoutMs?: number): Promise<JsonObject> {
    return obj(await this.call(method, params, timeoutMs));
  }

  /** Like `request`, for a reply that may not be an object. */
  call(method: string, params: JsonObject, timeoutMs?: number): Promise<unknown> {
    const id = ++this.#lastId;
    this.#send({ jsonrpc: "2.0", id, method, params });
    return this.#pending.expect(id, method, timeoutMs);
  }

  notify(method: string, params?: JsonObject): void {
    this.#send({ jsonrpc: "2.0", method, params });
  }

  /** Fires the signal of a request that the agent no longer wants answered. */
  withdraw(id: unknown): void {
    this.#open.withdraw(id);
  }

  // The two sides number their requests separately, so only `method` tells a request from a reply.
  receive(frame: JsonObject): void {
    const { id, method, error } = frame;
    if (typeof method === "string") {
      if (id === undefined) this.#handlers.onNotification(method, obj(frame.params));
      else void this.#open.answer(id, (signal) => this.#answer(id, method, obj(frame.params), signal));
    } else if (isObject(error)) {
      this.#pending.reject(id, new RequestError(str(error.message) ?? "Unknown error", error.code, error.data));
    } else {
      this.#pending.resolve(id, frame.result);
    }
  }

  async #answer(id: unknown, method: string, params: JsonObject, signal: AbortSignal): Promise<void> {
    try {
      const answer = this.#handlers.onRequest(method, params, signal);
      if (answer === undefined) throw new RequestError(`Method not found: ${method}`, METHOD_NOT_FOUND);
      this.#send({ jsonrpc: "2.0", id, result: (await answer) ?? null });
    } catch (error) {
      const { code, data } = error instanceof RequestError ? error : { code: INTERNAL_ERROR, data: undefined };
      this.#send({ jsonrpc: "2.0", id, error: compact({ code, message: messageOf(error), data }) });
    }
  }
}
