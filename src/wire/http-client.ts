import { Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { toJson } from "../support/json.ts";
import { onAbort } from "../support/waiting.ts";
import { splitServerSentEvents } from "./server-sent-events.ts";
import type { HttpReply, HttpRequest } from "./shapes.ts";

export interface ClientContext {
  /** Cuts every connection. */
  signal: AbortSignal;
  /** A stream of events is read on only when this has resolved. */
  drained(): Promise<void>;
  onTooLong(): void;
}

/** A client for a server on loopback. */
export function httpClient({
  signal,
  drained,
  onTooLong,
}: ClientContext): (request: HttpRequest) => Promise<HttpReply> {
  // An agent of its own uses no proxy and no timeout, and never meets a kept connection that the server is closing.
  const agent = new Agent({ keepAlive: false });
  onAbort(signal, () => agent.destroy());
  return async ({ url, method, path, headers, body, onEvent }) => {
    signal.throwIfAborted();
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const type = body && { "content-type": "application/json" };
      request(url, { method, path, headers: { ...headers, ...type }, agent }, resolve)
        .on("error", reject)
        .end(body && toJson(body));
    });
    const reply = { status: response.statusCode ?? 0, isJson: /json/.test(response.headers["content-type"] ?? "") };
    if (onEvent === undefined) return { ...reply, text: await text(response) };
    const splitter = splitServerSentEvents({ onText: onEvent, onTooLong });
    for await (const chunk of response) {
      splitter.push(chunk);
      await drained();
    }
    return { ...reply, text: "" };
  };
}
