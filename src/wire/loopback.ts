import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export interface LoopbackServer {
  url: string;
  /** Also cuts the connections that are open. */
  close(): Promise<void>;
}

/** Serves HTTP on a free port of 127.0.0.1. A handler that fails has its connection cut. */
export async function listenOnLoopback(
  handle: (request: IncomingMessage, response: ServerResponse, hungUp: AbortSignal) => Promise<void>,
): Promise<LoopbackServer> {
  // Idle connections are left to the client to close: closing one from here can race with its next request.
  const server = createServer({ keepAliveTimeout: 0, noDelay: true }, (request, response) => {
    const hungUp = new AbortController();
    response.once("close", () => {
      if (!response.writableFinished) hungUp.abort();
    });
    handle(request, response, hungUp.signal).catch(() => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
