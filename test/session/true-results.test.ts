import { AsyncLocalStorage } from "node:async_hooks";
import { getEventListeners, getMaxListeners } from "node:events";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { ask, defineTool, ReinsError, startSession } from "../../src/index.ts";
import { EventStream } from "../../src/session/events/event-stream.ts";
import { Secrets } from "../../src/session/events/secrets.ts";
import { collect, failureOf, scratch } from "../support/bench.ts";
import { fakeSessions } from "../support/fake-session.ts";
import { oddOptions } from "../support/odd-agent.ts";

const DONE = { text: "Done." };
const { options, start } = fakeSessions();

test("a turn whose last word is a tool call has no answer, and says so", async () => {
  const steps = [{ text: '"pass"', shell: "false" }, { times: "forever" }];
  expect(await ask("Judge.", options(steps))).toMatchObject({
    text: "",
    messages: ['"pass"'],
    warnings: [expect.stringContaining("no answer")],
  });
  expect(await failureOf(ask("Judge.", { ...options(steps), output: {} }))).toMatchObject({ code: "invalid_output" });
});

test("an example value in the place of a schema gives a warning", async () => {
  const { warnings } = await ask("Judge.", { ...options([{ text: "1" }]), output: { verdict: "pass" } });
  expect(warnings).toEqual([expect.stringContaining("any value fits it")]);
});

test("masking leaves data and the fields of reins alone, and comes after the check", async () => {
  const env = { GITHUB_REPO: "acme/web-frontend", AUTH_METHOD: "session", A_TOKEN: "started", B_TOKEN: "completed" };
  const answer = { repo: "acme/web-frontend", state: "started" };
  const steps = [{ write: { path: "acme/web-frontend", content: "" } }, { text: JSON.stringify(answer) }];
  const session = await start(steps, { mcpServers: { a: { command: "true", env } } });
  const { events, result } = await collect(session.send("Go.", { output: { enum: [answer] } }));
  expect(events[0].type).toBe("session_started");
  expect(result).toMatchObject({
    status: "completed",
    output: { repo: "acme/web-frontend", state: "[secret]" },
    changedFiles: [expect.stringMatching(/acme\/web-frontend$/)],
  });
  expect(result.text).not.toContain("started");
});

test("calls that share an id each get their own events, hooks, denials and changes", async () => {
  const id = "call_0";
  const steps = [
    { write: { path: "a", content: "" }, id },
    { shell: "rm a", id },
    { shell: "rm a", id },
    { write: { path: "b", content: "" }, id, calls: [{ shell: "rm b", id }] },
    { subagent: { prompt: "Help.", steps: [{ shell: "true", id }, DONE] }, id },
    DONE,
  ];
  const [cwd, hooked] = [scratch(), []];
  const common = { cwd, permissions: { mode: "allow-all", deny: ["bash(rm *)"] } };
  const hooks = { afterTool: ({ callId }) => void hooked.push(callId) };
  const session = await start(steps, { ...common, hooks });
  const { of, result } = await collect(session.send("Go."));
  const ids = of("tool_call").map(({ callId }) => callId);
  expect([new Set(ids).size, of("tool_call").at(-1).parentCallId]).toEqual([7, ids[5]]);
  expect([result.denials.map(({ callId }) => callId), hooked]).toEqual([
    [ids[1], ids[2], ids[4]],
    [ids[0], ids[3], ids[6], ids[5]],
  ]);
  expect(result.changedFiles).toEqual([`${cwd}/a`, `${cwd}/b`]);
});

test("handlers, hooks, tools and listeners run in the async context of their send", async () => {
  const [storage, seen] = [new AsyncLocalStorage(), new Set()];
  const note = (who, value) => () => seen.add(`${who} ${storage.getStore()}`) && value;
  const turn = [{ shell: "touch a" }, { tool: { name: "look" } }, DONE];
  const session = await storage.run("start", () =>
    start([...turn, ...turn], {
      permissions: {},
      onPermission: note("handler", { decision: "allow" }),
      hooks: { afterTool: note("hook") },
      tools: [defineTool({ name: "look", description: "", input: {}, run: note("tool", "") })],
      onEvent: ({ type }) => type === "text" && note("listener")(),
    }),
  );
  for (const name of ["one", "two"]) await storage.run(name, () => session.send("Go.")).result;
  const all = ["handler", "hook", "listener", "tool"].flatMap((who) => [`${who} one`, `${who} two`]);
  expect([...seen].sort()).toEqual(all);
});

test.each([Object.create(null), Symbol("odd"), { toString: 1, valueOf: 1 }, undefined])(
  "a hook that throws a value with no text denies the call (%#)",
  async (thrown) => {
    const hooks = { beforeTool: () => Promise.reject(thrown) };
    expect((await ask("Go.", options([{ shell: "true" }, DONE], { hooks }))).denials).toMatchObject([{ by: "hook" }]);
  },
);

test("an error keeps its message as JSON", () => {
  const error = new ReinsError("rate_limited", "Later.", { retryAt: new Date(0) });
  expect(JSON.parse(JSON.stringify(error))).toMatchObject({
    name: "ReinsError",
    code: "rate_limited",
    message: "Later.",
    retryable: true,
    retryAt: "1970-01-01T00:00:00.000Z",
  });
});

test("many sessions share a signal through one listener, and leave its limit as it is", async () => {
  const abort = new AbortController();
  const limit = getMaxListeners(abort.signal);
  const sessions = await Promise.all(Array.from({ length: 12 }, () => start([DONE], { signal: abort.signal })));
  expect([getEventListeners(abort.signal, "abort").length, getMaxListeners(abort.signal)]).toEqual([1, limit]);
  abort.abort();
  const causes = await Promise.all(sessions.map(({ closed }) => closed));
  expect(new Set(causes.map(({ code }) => code))).toEqual(new Set(["aborted"]));
});

test("a private frame that cannot be decoded is a warning that does not quote it", () => {
  const seen = [];
  const events = new EventStream({ onEvent: (event) => seen.push(event) }, new Secrets({}), (work) => work());
  events.receive('{"setting":"private"}', ({ setting }) => JSON.parse(setting), Boolean);
  expect([seen.map(({ type }) => type), JSON.stringify(seen).includes("private")]).toEqual([
    ["warning", "native"],
    false,
  ]);
});

test("a recording that cannot be saved fails ask, which keeps the result", async () => {
  const folder = `${scratch()}/tapes`;
  const onEvent = ({ type }) => type === "result" && rmSync(folder, { recursive: true });
  mkdirSync(folder);
  expect(await failureOf(ask("Go.", oddOptions({ record: `${folder}/a`, onEvent })))).toMatchObject({
    code: "invalid_file",
    message: expect.stringContaining("cannot be written"),
    result: { status: "completed" },
  });
});

test("an agent that needs Node starts from a PATH without it", async () => {
  const given = oddOptions({ env: { PATH: scratch() } });
  expect(readFileSync(given.binary, "utf8")).toMatch(/^#!\/usr\/bin\/env node/);
  const session = await startSession(given);
  await session.close();
  expect(await session.closed).toMatchObject({ code: "session_closed" });
});

test("a preload that NODE_OPTIONS names by a relative path is named as the cause", async () => {
  const { code, message } = await failureOf(startSession(oddOptions({ env: { NODE_OPTIONS: "-r ./trace.cjs" } })));
  expect([code, message]).toEqual(["start_failed", expect.stringMatching(/NODE_OPTIONS preloads.*'\.\/trace\.cjs'/s)]);
});

test("the fake agent follows a request, reaches a limit and fills its context", async () => {
  const follow = ({ toolResults }) => ({ text: `Saw ${toolResults.at(-1).trim()}.` });
  const session = await start([
    { shell: "echo this" },
    { reply: follow },
    { limit: { resetsInMs: 3_600_000 }, times: 1 },
    { contextFull: true },
  ]);
  expect((await session.send("Go.").result).text).toBe("Saw this.");
  const { error, of } = await collect(session.send("Go."));
  expect([error.code, of("rate_limit")]).toMatchObject([
    "rate_limited",
    [{ status: "rejected", resetsAt: error.retryAt.toISOString() }],
  ]);
  expect(await failureOf(session.send("Go.").result)).toMatchObject({ code: "context_full" });
});
