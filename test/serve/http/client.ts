import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { verifyEvents } from "@ag-ui/client";
import { EventSchemas } from "@ag-ui/core/schemas";
import { from, lastValueFrom } from "rxjs";
import { onTestFinished } from "vitest";
import { createHandler, nodeListener } from "../../../src/serve/http/index.ts";
import { fakeAgent } from "../../../src/testing/index.ts";
import { scratch } from "../../support/bench.ts";

/** The events of a response as they come, each with its `id`. */
export async function* framesOf(response) {
  assert.equal(response.status, 200, response.status === 200 ? "" : await response.text());
  let rest = "";
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const frames = (rest + text).split("\n\n");
    rest = frames.pop();
    for (const frame of frames) {
      const [, id, data] = /^(?:id: (\d+)\n)?data: (.*)$/s.exec(frame) ?? [];
      if (data) yield { id, event: JSON.parse(data) };
    }
  }
}

/** The frames up to the first that `isLast` picks, or all. The connection is then cut. */
export async function take(response, isLast = (_event, _count) => false) {
  const frames = [];
  for await (const frame of framesOf(await response)) if (isLast(frame.event, frames.push(frame))) break;
  return frames;
}

/** Checks events against AG-UI's schemas and its client's rules of order. */
export async function assertValid(events) {
  for (const event of events) EventSchemas.parse(event);
  await lastValueFrom(verifyEvents()(from(events)));
  assert.match(events.at(-1).type, /^RUN_(FINISHED|ERROR)$/);
}

/** Reads a whole run, which must be valid AG-UI. */
export async function readRun(response) {
  const events = (await take(response)).map(({ event }) => event);
  await assertValid(events);
  const of = (type) => events.filter((event) => event.type === type);
  return {
    events,
    of,
    id: events[0].runId,
    last: events.at(-1),
    interrupts: events.at(-1).outcome?.interrupts,
    text: of("TEXT_MESSAGE_CONTENT").reduce((text, { delta }) => text + delta, ""),
    custom: (name) => events.filter((event) => event.name === `reins.${name}`).map(({ value }) => value),
  };
}

export async function refusalOf(responding) {
  const response = await responding;
  return { status: response.status, ...(await response.json()).error };
}

export const message = (content, id = randomUUID()) => ({ id, role: "user", content });
export const answer = ({ id }, payload) => ({ interruptId: id, status: "resolved", payload });

/** Plain requests to an endpoint. `send` is `fetch`, or a stand-in for it. */
export function clientOf(url, headers = {}, send = fetch) {
  const post = (body, more = {}) =>
    send(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers, ...more },
      body: JSON.stringify({ threadId: "thread", runId: randomUUID(), messages: [], ...body }),
    });
  const about =
    (method) =>
    (runId, more = {}) =>
      send(`${url}?runId=${runId}`, { method, headers: { ...headers, ...more } });
  return {
    post,
    watch: about("GET"),
    cancel: about("DELETE"),
    open: (text, body = {}) => post({ messages: [message(text)], ...body }),
    say: (text, body = {}) => readRun(post({ messages: [message(text)], ...body })),
    resume: (...resume) => readRun(post({ resume })),
  };
}

/** A handler, with a client that calls it directly. The header `user` names the owner, and `options` can be changed. */
export function served(script = [], options = {}, limits = {}) {
  const fake = fakeAgent(script);
  const cwd = options.cwd ?? scratch();
  const sessions = { started: 0, closed: 0 };
  const hooks = {
    sessionStart: () => void sessions.started++,
    sessionEnd: () => void sessions.closed++,
  };
  const all = options.agent ? options : { ...fake.options, cwd, hooks, ...options };
  const settings = {
    authorize: ({ headers }) =>
      headers.has("user") ? { owner: headers.get("user"), options: { ...all } } : new Response("Who?", { status: 401 }),
    state: scratch(),
    ...limits,
  };
  let handler = createHandler(settings);
  onTestFinished(() => handler.close());
  const fetch = (request) => handler.fetch(request);
  const as = (user) =>
    clientOf("http://localhost/", user ? { user } : {}, (...request) => fetch(new Request(...request)));
  return {
    ...as("ann"),
    as,
    fake,
    cwd,
    sessions,
    fetch,
    options: all,
    state: settings.state,
    close: () => handler.close(),
    async restart() {
      await handler.close();
      handler = createHandler(settings);
    },
    /** Puts the handler on a loopback port. */
    async listen(onError) {
      const server = createServer(nodeListener({ fetch }, onError));
      await once(server.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void server.close().closeAllConnections());
      return { url: `http://127.0.0.1:${server.address().port}/`, cut: () => server.closeAllConnections() };
    },
  };
}
