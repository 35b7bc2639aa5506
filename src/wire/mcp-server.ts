import { version } from "../core/version.ts";
import { messageOf } from "../support/errors.ts";
import { type JsonObject, label, obj } from "../support/json.ts";
import { OpenRequests, RequestError } from "./pending.ts";
import { INTERNAL_ERROR, METHOD_NOT_FOUND } from "./rpc.ts";
import type { SendFrame } from "./shapes.ts";

/** Newest first. Listing and calling tools is the same in all. */
const PROTOCOL_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

export interface McpTools {
  list: readonly JsonObject[];
  /**
   * Takes the parameters of `tools/call`. `signal` fires when the client cancels the call.
   * `progress` reaches a client that has asked for it, on a transport that can carry it.
   */
  call(params: JsonObject, signal: AbortSignal, progress: (message: string) => void): Promise<object>;
}

type Call = (signal: AbortSignal, params: JsonObject) => Promise<object>;

/** The server's side of MCP, for tools alone and over any transport. */
export class McpToolServer {
  readonly #name: string;
  readonly #tools: McpTools;
  readonly #open = new OpenRequests();

  constructor(name: string, tools: McpTools) {
    this.#name = name;
    this.#tools = tools;
  }

  /** Resolves with the reply to one message, or with nothing for a notification. */
  answer(message: JsonObject, hungUp?: AbortSignal): Promise<JsonObject | undefined> {
    return this.#answer(message, hungUp, (signal, params) => this.#tools.call(params, signal, () => {}));
  }

  /** Answers one message on a stream, where notices of progress can precede the reply, and a cancelled call gets none. */
  async serve(message: JsonObject, send: SendFrame, hungUp: AbortSignal): Promise<void> {
    let cancelled: AbortSignal | undefined;
    const reply = await this.#answer(message, hungUp, (signal, params) => {
      const { progressToken } = obj(params._meta);
      let progress = 0;
      cancelled = signal;
      return this.#tools.call(params, signal, (text) => {
        if (progressToken === undefined || signal.aborted) return;
        const notice = { progressToken, progress: ++progress, message: text };
        send({ jsonrpc: "2.0", method: "notifications/progress", params: notice });
      });
    });
    if (reply !== undefined && !cancelled?.aborted) send(reply);
  }

  async #answer(message: JsonObject, hungUp: AbortSignal | undefined, call: Call): Promise<JsonObject | undefined> {
    const { id, method } = message;
    const params = obj(message.params);
    if (method === "notifications/cancelled") this.#open.withdraw(params.requestId);
    if (id === undefined || method === undefined) return undefined;
    try {
      return {
        jsonrpc: "2.0",
        id,
        result: await this.#open.answer(id, (signal) => this.#result(method, params, signal, call), hungUp),
      };
    } catch (error) {
      const code = error instanceof RequestError ? error.code : INTERNAL_ERROR;
      return { jsonrpc: "2.0", id, error: { code, message: messageOf(error) } };
    }
  }

  async #result(method: unknown, params: JsonObject, signal: AbortSignal, call: Call): Promise<object> {
    switch (method) {
      case "initialize":
        return {
          protocolVersion: PROTOCOL_VERSIONS.find((known) => known === params.protocolVersion) ?? PROTOCOL_VERSIONS[0],
          capabilities: { tools: {} },
          serverInfo: { name: this.#name, version },
        };
      case "ping":
        return {};
      case "tools/list":
        return { tools: this.#tools.list };
      case "tools/call":
        return call(signal, params);
      default:
        throw new RequestError(`Method not found: ${label(method)}`, METHOD_NOT_FOUND);
    }
  }
}
