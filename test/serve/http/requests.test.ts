import fc from "fast-check";
import { expect, test } from "vitest";
import { createHandler } from "../../../src/serve/http/index.ts";
import { failureOf } from "../../support/bench.ts";
import { png } from "../../support/images.ts";
import { holds } from "../../support/property.ts";
import { clientOf, message, readRun, refusalOf, served } from "./client.ts";

const ALWAYS = [{ text: "Yes.", times: "forever" }];
const HEADERS = { user: "ann", "content-type": "application/json" };
const raw = (body, headers = {}, method = "POST") =>
  new Request("http://localhost/", { method, headers: { ...HEADERS, ...headers }, body, duplex: "half" });
const image = (source) => [
  message([
    { type: "text", text: "Look." },
    { type: "image", source },
  ]),
];

test("a bad request is refused with its cause, and starts nothing", async () => {
  const t = served(ALWAYS);
  for (const [responding, status, problem] of [
    [t.fetch(raw("{}", { "content-type": "text/plain" })), 415, "Content-Type"],
    [t.fetch(raw("{}", {}, "PUT")), 405, "Use POST"],
    [t.fetch(raw(null, {}, "GET")), 400, "runId"],
    [t.fetch(raw("{")), 400, "JSON object"],
    [t.fetch(raw(null)), 400, "JSON object"],
    [t.fetch(raw(`${"[".repeat(100_000)}${"]".repeat(100_000)}`)), 400, "JSON object"],
    [t.fetch(raw(Buffer.from([0xff, 0xfe]))), 400, "UTF-8"],
    [t.post({ threadId: undefined }), 400, "threadId: is required"],
    [t.post({ runId: "x".repeat(257) }), 400, "256"],
    [t.post({ resume: Array(1001).fill(0) }), 400, "at most 1000"],
    [t.post({ messages: Array(1001).fill(message("Hi.")) }), 400, "at most 1000"],
    [t.post({}), 400, 'role "user"'],
    [t.open(" \n"), 400, "no text"],
    [t.open([{ type: "audio" }]), 400, '"text" or "image"'],
    [t.post({ messages: image({ type: "file", value: "page.png" }) }), 400, "opens no file"],
    [t.post({ messages: image({ type: "url", value: "file:///page.png" }) }), 400, "fetches no URL"],
  ])
    expect(await refusalOf(responding)).toMatchObject({ status, message: expect.stringContaining(problem) });
  expect(t.sessions.started).toBe(0);
});

test("no JSON gets past the checks as an exception", () => {
  const t = served(ALWAYS);
  const any = (good) => fc.oneof(good, fc.jsonValue({ maxDepth: 2 }));
  const text = any(fc.constant("x"));
  const part = any(fc.record({ type: any(fc.constantFrom("text", "image")), text, source: text }));
  const messages = fc.array(any(fc.record({ id: text, role: any(fc.constant("user")), content: any(fc.array(part)) })));
  const resume = fc.array(fc.record({ interruptId: text, status: any(fc.constant("resolved")) }), { minLength: 1 });
  return holds(
    fc.asyncProperty(fc.record({ threadId: text, messages: any(messages), resume }), async (body) => {
      expect([400, 409]).toContain((await t.post(body)).status);
    }),
    200,
  );
});

test("an image is passed on, and what the agent will not see is named in a warning", async () => {
  const t = served(ALWAYS);
  const earlier = ["system", "user", "assistant"].map((role) => ({ id: role, role, content: "Earlier." }));
  const messages = [...earlier, ...image({ type: "data", mimeType: "image/png", value: png(1).toString("base64") })];
  const body = { threadId: "thread", runId: "run", messages, tools: [{ name: "mine" }], context: [] };
  const run = await readRun(t.fetch(raw(`\ufeff${JSON.stringify(body)}\r\n`)));
  expect(t.fake.prompts).toEqual(["Look."]);
  expect(run.custom("warning").map((one) => one.message)).toEqual([
    expect.stringContaining("client's tools, system messages."),
    expect.stringContaining("earlier messages"),
  ]);
  expect((await t.open("Hi.", { threadId: "other", runId: "run" })).status).toBe(400);
  const broken = await readRun(t.post({ messages: image({ type: "data", value: "bm90IGFuIGltYWdl" }) }));
  expect(broken.last).toMatchObject({ type: "RUN_ERROR", message: expect.stringContaining("image") });
});

test("a body is read only after authorize, and only up to the limit", async () => {
  const t = served(ALWAYS, {}, { maxBodyBytes: 10_000 });
  let sent = 0;
  const pull = (stream) => {
    sent += 1000;
    stream.enqueue(new Uint8Array(1000));
  };
  const endless = () => new ReadableStream({ pull }, { highWaterMark: 0 });
  const stranger = new Request("http://localhost/", { method: "POST", body: endless(), duplex: "half" });
  expect([(await t.fetch(stranger)).status, sent]).toEqual([401, 0]);
  expect([(await t.fetch(raw(endless(), { "content-length": "10001" }))).status, sent]).toEqual([413, 0]);
  expect([(await t.fetch(raw(endless()))).status, sent]).toEqual([413, 11_000]);
});

test("the application's own mistakes are errors for the application", async () => {
  expect(() => createHandler({ authorize() {}, maxSesions: 1 })).toThrow('Did you mean "maxSessions"');
  expect(() => createHandler({ idleSessionMs: 0 })).toThrow(/authorize: must be a function.*idleSessionMs/s);
  for (const access of [
    undefined,
    true,
    { options: { agent: "fake" } },
    { owner: "", options: {} },
    { owner: "ann" },
  ]) {
    const handler = createHandler({ authorize: () => access });
    expect(await failureOf(handler.fetch(raw("{}")))).toMatchObject({ code: "invalid_options" });
  }
  for (const shared of [{ resume: "id" }, { continueLast: true }, { fallback: [{ agent: "fake", resume: "id" }] }]) {
    const errors = [];
    const { url } = await served(ALWAYS, shared).listen((error) => errors.push(error.message));
    expect(await refusalOf(clientOf(url, HEADERS).open("Hi."))).toMatchObject({ status: 500, code: "server_error" });
    expect(errors).toEqual([expect.stringContaining("Each thread has its own session")]);
  }
});
