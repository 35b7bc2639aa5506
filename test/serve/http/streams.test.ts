import { readdirSync } from "node:fs";
import { HttpAgent } from "@ag-ui/client";
import { ChatClient, fetchServerSentEvents } from "@tanstack/ai-client";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { Run } from "../../../src/serve/http/run.ts";
import { Translator } from "../../../src/serve/http/translator.ts";
import { until } from "../../support/bench.ts";
import { holds } from "../../support/property.ts";
import { answer, assertValid, clientOf, framesOf, message, readRun, refusalOf, served, take } from "./client.ts";

const STORY = Array.from({ length: 40 }, (_, index) => `wörd${index}\u2028🙂`).join(" ");
const isText = ({ type }) => type === "TEXT_MESSAGE_CONTENT";

test("a turn's text, reasoning, calls, plan, diff and usage arrive as AG-UI", async () => {
  const plan = [{ text: "Write", status: "in_progress" }];
  const t = served(
    [
      { thinking: "Let me see.", text: "On it.", plan, write: { path: "a.txt", content: "one\n" } },
      { shell: "echo two > b.txt; echo out; exit 3" },
      { text: "Done." },
    ],
    { permissions: { mode: "allow-all" }, snapshots: true },
  );
  vi.stubEnv("XDG_STATE_HOME", t.state);
  const run = await t.say("Write.");
  expect(run.text).toBe("On it.Done.");
  expect(run.of("REASONING_MESSAGE_CONTENT").map(({ delta }) => delta)).toEqual(["Let ", "me ", "see."]);
  const { toolCallId } = run.of("TOOL_CALL_START").find(({ toolCallName }) => toolCallName === "bash");
  expect(run.of("TOOL_CALL_RESULT").at(-1)).toMatchObject({
    toolCallId,
    content: "out\n",
    metadata: { isError: true, exitCode: 3 },
  });
  expect([run.custom("user_message"), run.custom("plan")]).toEqual([[{ text: "Write." }], [{ items: plan }]]);
  expect(run.custom("diff")[0].diff).toMatch(/\+one\n.*\+two\n/s);
  expect(run.last).toMatchObject({
    outcome: { type: "success" },
    result: { text: "Done." },
    usage: [{ model: "fake", inputTokens: 300, outputTokens: 30 }],
  });
});

test("a failure ends the run with its code, and the thread goes on", async () => {
  const t = served([{ text: "Half", fault: "crash" }]);
  expect((await t.say("One.")).last).toMatchObject({ type: "RUN_ERROR", code: "agent_crashed" });
  t.fake.play([{ error: { status: 429, retryAfterMs: 9000 } }]);
  expect((await t.say("Two.")).last).toMatchObject({
    type: "RUN_ERROR",
    code: "rate_limited",
    metadata: { retryable: true, retryAt: expect.any(String) },
  });
  t.fake.play([{ text: "Back." }]);
  expect([(await t.say("Three.")).text, t.sessions.started]).toEqual(["Back.", 2]);
  t.options.permissions = { mode: "sloppy" };
  expect((await t.say("Four.")).last).toMatchObject({ type: "RUN_ERROR", code: "invalid_options" });
});

test("a stream that is cut after every event loses and doubles nothing, and a watcher sees the same", async () => {
  const t = served([{ text: STORY, delayMs: 2, shell: "true", result: { output: "ok" } }, { text: "End." }], {
    permissions: { mode: "allow-all" },
  });
  const client = clientOf((await t.listen()).url, { user: "ann" });
  const body = { runId: "run", messages: [message("Tell.")] };
  const frames = await take(client.post(body), () => true);
  const watching = take(client.watch("run"));
  while (frames.at(-1).event.type !== "RUN_FINISHED") {
    const headers = { "last-event-id": frames.at(-1).id };
    frames.push(
      ...(await take(frames.length % 2 ? client.post(body, headers) : client.watch("run", headers), () => true)),
    );
  }
  expect(frames).toEqual(await watching);
  expect([(await readRun(client.post(body))).text, t.fake.prompts]).toEqual([`${STORY}End.`, ["Tell."]]);
  expect((await client.watch("run", { "last-event-id": frames.at(-1).id })).status).toBe(204);
  for (const id of ["9999", "-1", "1.5", "x"])
    expect(await refusalOf(client.watch("run", { "last-event-id": id }))).toMatchObject({ status: 400 });
});

test("TanStack's client rejoins by itself, and joins a run that it did not start", async () => {
  const rejoined = [];
  const turnEnd = async () => void (await until(() => rejoined.length > 1));
  const t = served([{ text: STORY, delayMs: 2 }], { hooks: { turnEnd } });
  const { url, cut } = await t.listen();
  const fetchClient = (to, init) => {
    rejoined.push(init.headers["Last-Event-ID"]);
    return fetch(to, init);
  };
  const connection = fetchServerSentEvents(url, { headers: { user: "ann" }, fetchClient });
  const chunks = [];
  const onChunk = (chunk) => chunks.push(chunk) === 10 && cut();
  const chat = new ChatClient({ threadId: "thread", connection, onChunk });
  await chat.sendMessage("Tell.");
  expect(chat.getMessages().at(-1)).toMatchObject({ role: "assistant", parts: [{ type: "text", content: STORY }] });
  expect([rejoined, t.fake.prompts]).toEqual([[undefined, expect.stringMatching(/^\d+$/)], ["Tell."]]);
  let joined = "";
  for await (const chunk of connection.joinRun(chunks[0].runId)) if (isText(chunk)) joined += chunk.delta;
  expect(joined).toBe(STORY);
});

test("TanStack's client answers an approval", async () => {
  const t = served([{ shell: "touch one" }, { text: "Made it." }]);
  const connection = fetchServerSentEvents((await t.listen()).url, { headers: { user: "ann" } });
  const chat = new ChatClient({ threadId: "thread", connection });
  await chat.sendMessage("Go.");
  await chat.resumeInterruptsUnsafe([answer(chat.getInterrupts()[0], { approved: true })]);
  expect(chat.getMessages().at(-1).parts.at(-1)).toMatchObject({ type: "text", content: "Made it." });
  expect(readdirSync(t.cwd)).toEqual(["one"]);
});

test("two requests at once make one turn, a second run must wait, and DELETE stops the first", async () => {
  const t = served([{ text: "Half", fault: "hang" }, { text: "Whole." }]);
  const body = { runId: "first", messages: [message("One.")] };
  const [one, two] = await Promise.all([t.post(body), t.post(body)]);
  await take(one, isText);
  expect(await refusalOf(t.open("Two."))).toMatchObject({ status: 409, code: "turn_in_progress", runId: "first" });
  expect((await t.cancel("first")).status).toBe(204);
  expect(await readRun(two)).toMatchObject({ text: "Half", last: { outcome: { type: "cancelled" } } });
  const next = await t.open("Two.");
  await t.cancel("first");
  expect([(await readRun(next)).last.outcome, t.fake.prompts]).toEqual([{ type: "success" }, ["One.", "Two."]]);
});

test("a run that is cancelled while its agent starts sends no prompt", async () => {
  let isStarting = false;
  const sessionStart = () => new Promise(() => (isStarting = true));
  const t = served([{ text: "No." }], { hooks: { sessionStart } });
  const response = await t.open("One.", { runId: "run" });
  await until(() => isStarting);
  await t.cancel("run");
  expect([(await readRun(response)).last.outcome, t.fake.prompts]).toEqual([{ type: "cancelled" }, []]);
});

test("a client that never reads holds nobody up, and learns that it fell behind", async () => {
  const flood = { shell: "true", result: { output: "x".repeat(1_500_000) }, times: 10 };
  const t = served([{ subagent: { prompt: "Flood.", steps: [flood, { text: "Over." }] } }, { text: "End." }], {
    permissions: { mode: "allow-all" },
  });
  const stalled = framesOf(await t.open("Go.", { runId: "run" }));
  await stalled.next();
  const quick = await readRun(t.watch("run"));
  expect([quick.of("TOOL_CALL_RESULT").length, quick.text]).toEqual([11, "Over.End."]);
  expect(quick.of("TOOL_CALL_RESULT")[0].content.slice(-45)).toMatch(/x\n\[451424 more characters were left out\]$/);

  let last;
  for await (const { event } of stalled) last = event;
  expect(last).toMatchObject({ type: "RUN_ERROR", code: "fell_behind" });
  const late = await readRun(t.watch("run"));
  expect(late.events.slice(0, 3)).toMatchObject([
    { type: "RUN_STARTED" },
    { type: "SUBAGENT_STARTED" },
    { name: "reins.gap" },
  ]);
  expect([late.of("TOOL_CALL_RESULT").length < 11, late.last]).toEqual([true, quick.last]);
});

test("the oldest runs are dropped, and their ids still start no turn", async () => {
  const flood = { shell: "true", result: { output: "x".repeat(1_000_000) }, times: 8 };
  const t = served([], { permissions: { mode: "allow-all" } });
  for (let index = 0; index < 9; index++) {
    t.fake.play([flood, { text: "End." }]);
    await (await t.open("Go.", { runId: `run-${index}` })).arrayBuffer();
  }
  expect([(await t.watch("run-0")).status, (await t.watch("run-1")).status]).toEqual([404, 200]);
  expect(await refusalOf(t.open("Go.", { runId: "run-0" }))).toMatchObject({ status: 410, code: "run_gone" });
});

test("a silent run sends a comment, which the AG-UI client skips", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const run = new Run("thread", "run");
  const reading = run.respond(null).text();
  await vi.advanceTimersByTimeAsync(31_000);
  vi.useRealTimers();
  run.end({ type: "RUN_FINISHED", result: "late" });
  const text = await reading;
  expect(text.match(/^: /gm)).toHaveLength(2);
  const replay = async () => new Response(text, { headers: { "content-type": "text/event-stream" } });
  expect((await new HttpAgent({ url: "http://localhost/", fetch: replay }).runAgent()).result).toBe("late");
});

test("any order of an agent's events gives valid runs, whose messages add up to the blocks that stand", () => {
  const source = fc.constantFrom(["m1", undefined], ["m2", undefined], ["m3", "call"]);
  const step = fc.tuple(
    fc.constantFrom("delta", "delta", "whole", "rewritten", "discarded", "call", "result", "interrupt"),
    source,
    fc.constantFrom("text", "thinking"),
  );
  return holds(
    fc.asyncProperty(fc.array(step, { maxLength: 30, size: "max" }), async (steps) => {
      const started = { type: "RUN_STARTED", threadId: "thread", runId: "run" };
      const finished = { ...started, type: "RUN_FINISHED" };
      const events = [started];
      const translator = new Translator("turn", (event) => events.push(JSON.parse(JSON.stringify(event))));
      let words = [];
      for (const [index, [what, [messageId, parentCallId], type]] of steps.entries()) {
        const isOpen = (word) => word.messageId === messageId && word.type === type && !word.isWhole;
        if (what === "rewritten") words = words.filter((word) => !isOpen(word));
        if (what === "discarded") words = words.filter((word) => word.messageId !== messageId);
        else if (/delta|whole|rewritten/.test(what)) words.push({ messageId, type, text: `${index},` });
        const text = words.filter(isOpen).reduce((all, word) => all + word.text, "");
        if (what === "delta") translator.add({ type: `${type}_delta`, text: `${index},`, messageId, parentCallId });
        if (what === "discarded") translator.add({ type: "discarded", messageId, parentCallId });
        if (what === "call")
          translator.add({ type: "tool_call", callId: `${index}`, tool: "bash", input: {}, parentCallId });
        if (what === "result") translator.add({ type: "tool_result", callId: "call", output: "" });
        if (what === "whole" || what === "rewritten") {
          translator.add({ type, text, messageId, parentCallId });
          for (const word of words.filter(isOpen)) word.isWhole = true;
        }
        if (what === "interrupt") {
          translator.endRun("suspended");
          events.push(finished, started);
        }
      }
      translator.endRun("success");
      await assertValid([...events, finished]);
      const discarded = events.flatMap(({ value }) => value?.messageIds ?? []);
      const shown = events.filter(({ type, messageId }) => type.endsWith("_CONTENT") && !discarded.includes(messageId));
      expect(shown.flatMap(({ delta }) => delta.match(/\d+,/g)).sort()).toEqual(words.map(({ text }) => text).sort());
    }),
    150,
  );
});
