import { type ServerResponse, STATUS_CODES } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import type { ScriptStep } from "../core/script.ts";
import type { Provider, Reply } from "./providers/provider.ts";

// Long enough for the client to have read what came before a cut.
const BEFORE_DROP_MS = 50;

export function sendJson(
  response: ServerResponse,
  status: number,
  body: unknown,
  headers?: Record<string, string>,
): void {
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

/** JSON with U+2028 and U+2029 escaped, since some clients' stream readers take them for line ends. */
function oneLine(data: unknown): string {
  return JSON.stringify(data).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
}

/** Sends one step in a provider's format, with its pauses and faults. */
export async function respond(
  response: ServerResponse,
  { step, reply }: { step: ScriptStep; reply: Reply },
  { provider, streams, signal }: { provider: Provider; streams: boolean; signal: AbortSignal },
): Promise<void> {
  const { error, headers, delayMs, fault } = step;
  const pause = async (ms: number | undefined): Promise<void> => (ms ? delay(ms, undefined, { signal }) : undefined);
  if (step.contextFull) return sendJson(response, 400, provider.contextFull, headers);
  if (error !== undefined) {
    await pause(delayMs);
    const message = error.message ?? `Scripted error: ${STATUS_CODES[error.status] ?? error.status}`;
    return sendJson(response, error.status, error.body ?? provider.error(error.status, message), headers);
  }
  if (!streams && fault === undefined) {
    await pause(delayMs);
    return sendJson(response, 200, provider.whole(reply), headers);
  }

  const chunks = streams ? provider.stream(reply) : [];
  const sent = fault === undefined ? chunks : chunks.slice(0, chunks.findLastIndex(({ isDelta }) => isDelta) + 1);
  response
    .writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache", ...headers })
    .flushHeaders();
  for (const [index, { event, data, isDelta }] of sent.entries()) {
    if (isDelta || index === 0) await pause(delayMs);
    response.write(`${event ? `event: ${event}\n` : ""}data: ${typeof data === "string" ? data : oneLine(data)}\n\n`);
  }
  if (fault === undefined) response.end();
  if (fault !== "drop") return;
  await pause(BEFORE_DROP_MS);
  response.destroy();
}
