import { messageOf } from "../core/errors.ts";
import { type JsonObject, label, obj } from "../support/json.ts";
import { version } from "../core/version.ts";
import { onAbort } from "../support/waiting.ts";
import { RequestError } from "./pending.ts";
import { INTERNAL_ERROR, METHOD_NOT_FOUND } from "./rpc.ts";

/** Newest first. Listing and calling tools is the same in all. */
const PROTOCOL_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

export interface McpTools {
  list: readonly JsonObject[];
  /** Takes the parameters of `tools/call`. `signal` fires when the client cancels the call. */
  call(params: JsonObject, signal: AbortSignal): Promise<object>;
}

/** The server's side of MCP, for tools alone and over any transport. */
export class McpToolServer {
  readonly #name: string;
  readonly #tools: McpTools;
  readonly #running = new Map<unknown, AbortController>();

  constructor(name: string, tools: McpTools) {
    this.#name = name;
    this.#tools = tools;
  }

  /** Resolves with the reply to one message, or with nothing for a notification. */
  async answer(message: JsonObject, hungUp?: AbortSignal): Promise<JsonObject | undefined> {
    const { id, method } = message;
    const params = obj(message.params);
    if (method === "notifications/cancelled") this.#running.get(params.requestId)?.abort();
    if (id === undefined || method === undefined) return undefined;
    const cancelled = new AbortController();
    const forget = onAbort(hungUp, () => cancelled.abort());
    this.#running.set(id, cancelled);
    try {
      return { jsonrpc: "2.0", id, result: await this.#result(method, params, cancelled.signal) };
    } catch (error) {
      const code = error instanceof RequestError ? error.code : INTERNAL_ERROR;
      return { jsonrpc: "2.0", id, error: { code, message: messageOf(error) } };
    } finally {
      forget();
      this.#running.delete(id);
    }
  }

  async #result(method: unknown, params: JsonObject, signal: AbortSignal): Promise<object> {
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
        return this.#tools.call(params, signal);
      default:
        throw new RequestError(`Method not found: ${label(method)}`, METHOD_NOT_FOUND);
    }
  }
}
