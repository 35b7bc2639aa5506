import { randomBytes, timingSafeEqual } from "node:crypto";
import { text } from "node:stream/consumers";
import { parseObject, toJson } from "../support/json.ts";
import { type LoopbackServer, listenOnLoopback } from "./loopback.ts";
import type { Endpoint, EndpointRequest } from "./shapes.ts";

/** Opens a loopback endpoint for JSON that answers only to a fresh secret, since every local user can reach the port. */
export async function openEndpoint(
  handler: (request: EndpointRequest) => Promise<unknown>,
): Promise<Endpoint & LoopbackServer> {
  const token = randomBytes(24).toString("base64url");
  const expected = Buffer.from(`Bearer ${token}`);
  const server = await listenOnLoopback(async (request, response, signal) => {
    const given = Buffer.from(request.headers.authorization ?? "");
    if (given.length !== expected.length || !timingSafeEqual(given, expected))
      return void response.writeHead(403).end();
    if (request.method !== "POST") return void response.writeHead(405).end();
    const body = parseObject(await text(request));
    if (body === undefined) return void response.writeHead(400).end();
    const reply = await handler({ path: request.url ?? "/", body, signal });
    if (reply === undefined) response.writeHead(202).end();
    else response.writeHead(200, { "content-type": "application/json" }).end(toJson(reply));
  });
  return { ...server, token };
}
