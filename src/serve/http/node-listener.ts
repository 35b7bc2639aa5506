import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { Handler } from "../../core/entries/http.ts";
import { Refusal } from "./refusal.ts";

/** A refused client may still be sending. Cut off at once, it would see a broken pipe in place of the answer. */
const LINGER_MS = 2000;

/** Reads nothing until it is asked to, so that a request can be refused before its body. */
function bodyOf(incoming: IncomingMessage): ReadableStream<Uint8Array> {
  const chunks = incoming.iterator({ destroyOnReturn: false });
  const pull = async (stream: ReadableStreamDefaultController<Uint8Array>): Promise<void> => {
    const { done, value } = await chunks.next();
    if (done) stream.close();
    else stream.enqueue(value);
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

function requestOf(incoming: IncomingMessage): Request | undefined {
  const { method = "GET", url = "/", headers } = incoming;
  const body = method === "GET" || method === "HEAD" ? null : bodyOf(incoming);
  const pairs = Object.entries(headers).map(([name, value]) => [name, `${value}`]);
  try {
    return new Request(new URL(url, `http://${headers.host}`), { method, headers: pairs, body, duplex: "half" });
  } catch {
    return undefined;
  }
}

async function send(response: Response, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  outgoing.writeHead(response.status, [...response.headers].flat()).flushHeaders();
  if (response.body === null) outgoing.end();
  else await pipeline(Readable.fromWeb(response.body), outgoing);
  if (incoming.complete) return;
  incoming.removeAllListeners("readable").resume();
  setTimeout(() => incoming.complete || incoming.destroy(), LINGER_MS).unref();
}

/**
 * Adapts a handler to `node:http`. If the handler's `fetch` rejects, the client gets status 500 and `onError` gets the
 * error.
 */
export function nodeListener(
  handler: Pick<Handler, "fetch">,
  onError?: (error: unknown) => void,
): (request: { url?: string | undefined }, response: { statusCode: number }) => void {
  async function answer(request: Request | undefined): Promise<Response> {
    if (request === undefined)
      return new Refusal("invalid_request", "The method or the URL is not valid.").toResponse();
    try {
      return await handler.fetch(request);
    } catch (error) {
      onError?.(error);
      return new Refusal("server_error", "The server could not handle the request.").toResponse();
    }
  }
  return (request, response) => {
    // The signature names only a part of each, so that the package's types need none of Node's.
    const [incoming, outgoing] = [request as IncomingMessage, response as ServerResponse];
    answer(requestOf(incoming))
      .then((answered) => send(answered, incoming, outgoing))
      .catch(() => outgoing.destroy());
  };
}
