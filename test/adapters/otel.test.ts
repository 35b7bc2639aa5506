import { join } from "node:path";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { expect, onTestFinished, test } from "vitest";
import { agentModel } from "../../src/ai-sdk/index.ts";
import { retryBatch, runBatch } from "../../src/batch/index.ts";
import { ask, loadAgent, startSession } from "../../src/index.ts";
import { withTracing } from "../../src/otel/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { generateText, streamText } from "../support/ai-sdk.ts";
import { failureOf, scratch, until } from "../support/bench.ts";
import { recorder } from "../support/spans.ts";

const DONE = { text: "Done.", times: "forever" };
const TURN = "invoke_agent fake";
const onFake = (script, more = {}) => ({
  ...fakeAgent(script).options,
  cwd: scratch(),
  permissions: { mode: "allow-all" },
  ...more,
});

function traced(script, more, settings) {
  const r = recorder();
  return { ...r, options: withTracing(onFake(script, more), { tracerProvider: r.tracerProvider, ...settings }) };
}

test("each turn is beneath the span in which it was sent, also one that ends before it begins", async () => {
  const r = traced([DONE]);
  const session = await r.under("start", () => startSession(r.options));
  await r.under("first", () => session.send("Go.").result);
  await r.under("aborted", () => failureOf(session.send("Go.", { signal: AbortSignal.abort() }).result));
  await session.send("Go.").result;
  await session.close();
  expect(r.paths()).toEqual(["aborted", `aborted > ${TURN}`, "first", `first > ${TURN}`, TURN, "start"]);
});

test("sessions that share options and the ids of their calls keep their spans apart", async () => {
  const step = {
    reply: ({ toolResults }) => (toolResults.length ? { text: "Done." } : { id: "same", shell: "sleep 0.1" }),
    times: "forever",
  };
  const r = traced([step]);
  const results = await Promise.all(["a", "b", "c"].map((name) => r.under(name, () => ask("Go.", r.options))));
  const turns = r.named("execute_tool bash").map(r.parentOf);
  expect(
    Object.fromEntries(turns.map((turn) => [r.parentOf(turn).name, turn.attributes["gen_ai.conversation.id"]])),
  ).toEqual({
    a: results[0].sessionId,
    b: results[1].sessionId,
    c: results[2].sessionId,
  });
});

test.each([false, true])("with content %s, the spans hold all words or none", async (content) => {
  const script = [
    { text: "Hm.", shell: "echo word-1 | tr 1 2" },
    { shell: "touch a" },
    { text: "word-3" },
    { error: { status: 400, message: "word-4" } },
  ];
  const onPermission = ({ input }) =>
    input.command === "touch a" ? { decision: "deny", reason: "word-5" } : { decision: "allow" };
  const r = traced(script, { permissions: { mode: "ask" }, onPermission }, { content });
  await ask("word-6", r.options);
  await failureOf(ask("Go.", r.options));
  expect([...new Set(r.dump().match(/(?<=word-)\d/g))].sort().join("")).toBe(content ? "123456" : "");
  const [turn, failed] = r.named(TURN);
  if (content)
    expect(JSON.parse(turn.attributes["gen_ai.output.messages"])).toEqual([
      { role: "assistant", parts: [{ type: "text", content: "word-3" }], finish_reason: "stop" },
    ]);
  expect([turn.status.code, failed.status.code, failed.attributes["error.type"]]).toEqual([
    SpanStatusCode.UNSET,
    SpanStatusCode.ERROR,
    "provider_error",
  ]);
  expect(r.named("execute_tool bash")[1].events.map(({ name }) => name)).toEqual(["reins.permission_request"]);
});

test.each([
  ["interrupted", undefined, (turn) => turn.interrupt()],
  ["interrupted", undefined, (_, session) => session.close()],
  ["failed", "aborted", (_, __, stop) => stop.abort()],
])("the spans of a running call and its subagent end with a turn that is %s (%#)", async (status, type, end) => {
  const [stop, calls] = [new AbortController(), []];
  const onEvent = (event) => void (event.type === "tool_call" && calls.push(event));
  const r = traced([{ subagent: { prompt: "Wait.", steps: [{ shell: "sleep 600" }] } }], {
    onEvent,
    signal: stop.signal,
  });
  const session = await startSession(r.options);
  const turn = session.send("Go.");
  await until(() => calls.length === 2);
  await end(turn, session, stop);
  await session.close();
  expect(r.spans().length).toBe(4);
  expect(r.named(TURN).map(({ attributes }) => [attributes["reins.turn.status"], attributes["error.type"]])).toEqual([
    [status, type],
  ]);
});

test("a subagent that outlives its call keeps its span, its calls and its usage", () => {
  const r = traced([]);
  const call = (callId, tool, parentCallId) => [
    { type: "tool_call", callId, tool, input: {}, parentCallId },
    { type: "tool_result", callId, tool, parentCallId },
  ];
  const usage = { type: "usage", usage: { inputTokens: 3, costUsd: 0.5 }, parentCallId: "a" };
  const result = { status: "completed", agent: "fake", usage: {}, changedFiles: [], denials: [] };
  for (const event of [...call("a", "subagent"), usage, ...call("b", "read", "a"), usage, { type: "result", result }])
    r.options.onEvent({ ...event, turnId: "t" });
  expect(r.paths().at(-1)).toBe(`${TURN} > execute_tool subagent > invoke_agent subagent > execute_tool read`);
  expect(r.named("invoke_agent subagent")[0].attributes).toMatchObject({
    "gen_ai.usage.input_tokens": 6,
    "reins.cost.usd": 1,
  });
});

test("a call of the AI SDK has its turn beneath the caller's span", async () => {
  const r = traced([DONE]);
  const model = agentModel(r.options);
  await r.under("generate", () => generateText({ model, prompt: "Go." }));
  await r.under("stream", () => streamText({ model, prompt: "Go." }).text);
  expect(r.paths()).toEqual(["generate", `generate > ${TURN}`, "stream", `stream > ${TURN}`]);
});

test("a crash ends the turn's span", async () => {
  const r = traced([{ text: "Hm", fault: "crash" }]);
  await failureOf(ask("Go.", r.options));
  expect(r.named(TURN)[0].attributes).toMatchObject({
    "error.type": "agent_crashed",
    "gen_ai.response.finish_reasons": ["error"],
  });
});

test("a tracer that throws costs the turn a warning, and the caller's onEvent nothing", async () => {
  const seen = [];
  const tracerProvider = { getTracer: () => expect.unreachable("No tracer") };
  const result = await ask(
    "Go.",
    withTracing(onFake([DONE], { onEvent: ({ type }) => seen.push(type) }), { tracerProvider }),
  );
  expect([result.text, result.warnings, seen.at(-1)]).toEqual([
    "Done.",
    [expect.stringContaining("No tracer")],
    "result",
  ]);
});

test("a definition's options are traced, by a global provider that is registered later", async () => {
  const r = recorder();
  const cwd = scratch({ "a.agent.toml": 'format_version = 3\nname = "a"\n' });
  const definition = await loadAgent(join(cwd, "a.agent.toml"));
  const options = withTracing(definition.options(onFake([DONE])), {
    attributes: { "app.definition": definition.name },
  });
  trace.setGlobalTracerProvider(r.tracerProvider);
  onTestFinished(() => trace.disable());
  await ask("Go.", options);
  expect(r.spans()).toMatchObject([
    { name: TURN, attributes: { "app.definition": "a" }, instrumentationScope: { name: "reins" } },
  ]);
});

test("a batch's turns are beneath the span that runs it, and so are a retry's", async () => {
  const r = recorder();
  const { tracerProvider } = r;
  const cwd = scratch({ "script.json": { formatVersion: 1, steps: [DONE] } });
  const state = join(scratch(), "state");
  const jobs = ["a", "b", "c"].map((id) => ({ id, prompt: "Go.", agent: "fake" }));
  const options = { cwd, state, concurrency: 2, native: { script: join(cwd, "script.json") } };
  await r.under("batch", () => runBatch(jobs, withTracing(options, { tracerProvider })));
  await r.under("retry", () => retryBatch(withTracing({ state, jobs: ["a"] }, { tracerProvider })));
  expect(r.paths()).toEqual(["batch", ...Array(3).fill(`batch > ${TURN}`), "retry", `retry > ${TURN}`]);
});

test.each([
  [[undefined], /needs the options/],
  [[{ onEvent: 1 }], /onEvent: must be a function/],
  [[{}, { contents: true }], /Did you mean "?content/],
  [[{}, { content: "false" }], /content: expected boolean/],
  [[{}, { tracerProvider: {} }], /must be a TracerProvider/],
])("%j is refused", (given, message) => {
  expect(() => withTracing(...given)).toThrow(message);
});
