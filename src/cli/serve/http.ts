import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { checkOptions, ReinsError } from "../../index.ts";
import { createHandler, type Handler, nodeListener } from "../../serve/http/index.ts";
import { stoppable } from "../batch/run.ts";
import { flaggedOptions, type SessionFlags } from "../input/flagged-options.ts";
import { report } from "../report.ts";

export interface HttpFlags extends SessionFlags {
  port: number;
  allowOrigin?: string[];
  state?: string;
  maxSessions?: number;
  maxBodyBytes?: number;
  idleSession?: number;
}

/** A tunnel may change the port. Any other name is one that somebody has pointed at this machine. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
/** How long the clients have to read the ends of their runs when the server stops. */
const LAST_WORDS_MS = 1000;

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
const refusal = (status: number, code: string, message: string, headers = {}): Response =>
  Response.json({ error: { code, message } }, { status, headers });

/** Takes the token out of the environment, so that no process of this one inherits it. */
function takeToken(): Buffer {
  const token = process.env.REINS_TOKEN?.trim() ?? "";
  delete process.env.REINS_TOKEN;
  if (/^[!-~]{16,}$/.test(token)) return digest(token);
  throw new ReinsError(
    "invalid_options",
    "Set REINS_TOKEN to a secret of 16 or more ASCII characters, with no space. For example: export REINS_TOKEN=$(openssl rand -hex 24)",
  );
}

/** Keeps the pages of other sites out, and lets those of `origins` in. */
function forBrowsers(handler: Handler, origins: readonly string[]): Pick<Handler, "fetch"> {
  function answer(request: Request): Response | Promise<Response> {
    if (new URL(request.url).pathname !== "/") return refusal(404, "not_found", "The only path is /.");
    if (request.method !== "OPTIONS") return handler.fetch(request);
    const headers = {
      "access-control-allow-methods": "GET, POST, DELETE",
      "access-control-allow-headers": request.headers.get("access-control-request-headers") ?? "",
    };
    return new Response(null, { status: 204, headers });
  }
  return {
    async fetch(request) {
      const origin = request.headers.get("origin");
      if (!LOOPBACK_HOST.test(request.headers.get("host") ?? ""))
        return refusal(403, "foreign_host", "The Host header must name 127.0.0.1 or localhost.");
      if (origin !== null && !origins.includes(origin))
        return refusal(403, "foreign_origin", "This origin is not allowed. Name it with --allow-origin.");
      const response = await answer(request);
      if (origin !== null) response.headers.set("access-control-allow-origin", origin);
      response.headers.set("vary", "origin");
      return response;
    },
  };
}

/** Serves until a signal comes. */
export function serveHttp(flags: HttpFlags): Promise<number> {
  return report(flags, async ({ out, err }) => {
    const token = takeToken();
    const options = await flaggedOptions(flags);
    await checkOptions(options);
    // Servers for different folders share the default state, and none sees another's threads.
    const owner = realpathSync(options.cwd ?? ".");
    const handler = createHandler({
      authorize({ headers }) {
        const [, given = ""] = /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "") ?? [];
        if (timingSafeEqual(digest(given), token)) return { owner, options };
        const message = "Send the header Authorization: Bearer, with the server's REINS_TOKEN.";
        return refusal(401, "unauthorized", message, { "www-authenticate": "Bearer" });
      },
      state: flags.state,
      maxSessions: flags.maxSessions,
      maxBodyBytes: flags.maxBodyBytes,
      idleSessionMs: flags.idleSession,
    });
    const onError = (error: unknown): void => err.line(err.paint(`error: ${(error as Error).message}`));
    const server = createServer(nodeListener(forBrowsers(handler, flags.allowOrigin ?? []), onError));
    await once(server.listen(flags.port, "127.0.0.1"), "listening").catch((error: Error) => {
      throw new ReinsError("invalid_options", `Cannot listen: ${error.message}. Choose another --port.`);
    });
    const stop = stoppable(() => err.line("Stopping. Press Ctrl-C again to quit at once."));
    out.line(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);

    await once(stop, "abort");
    await handler.close();
    await Promise.race([once(server.close(), "close"), delay(LAST_WORDS_MS, undefined, { ref: false })]);
    server.closeAllConnections();
    return 0;
  });
}
