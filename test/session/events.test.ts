// Events as a program stores them, and reads them from several places.
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { EventLog } from "../../src/session/events/event-log.ts";
import { deferred } from "../../src/support/waiting.ts";
import { collect, failureOf } from "../support/bench.ts";
import { fakeSessions } from "../support/fake-session.ts";

const DONE = { text: "Done." };
const SECRET = "hunter2-0123456789";
const { start } = fakeSessions({ A_TOKEN: SECRET });
async function all(reader) {
  const events = [];
  for await (const event of reader) events.push(event);
  return events;
}

test("what onEvent stores is a whole transcript, in order and without secrets", async () => {
  const stored = [];
  const plan = [{ text: `Rotate ${SECRET}`, status: "in_progress" }];
  const steps = [{ plan }, { write: { path: "key", content: `${SECRET}\n` } }, DONE, DONE];
  let turn;
  const session = await start(steps, {
    permissions: { mode: "ask" },
    hooks: { prompt: () => ({ context: "Not the caller's words." }) },
    onEvent: (event) => stored.push(JSON.parse(JSON.stringify(event))),
    onPermission: () => turn.steer("Be quick.").then(() => ({ decision: "allow" })),
  });
  turn = session.send(`Use ${SECRET}.`);
  const first = await collect(turn);
  const second = await session.send("Thanks.").result;

  expect(stored.map(({ seq }) => seq)).toEqual(stored.map((_, index) => index + 1));
  expect([...new Set(stored.map(({ turnId }) => turnId))]).toEqual([undefined, turn.id, second.turnId]);
  expect(first.events[0]).toEqual({ ...stored[0], type: "session_started", turnId: turn.id });
  const said = stored.filter(({ type }) => type === "user_message").map(({ text }) => text);
  expect(said).toEqual(["Use [secret].", "Be quick.", "Thanks."]);
  expect(first.of("plan")).toMatchObject([{ items: [{ text: "Rotate [secret]", status: "in_progress" }] }]);
  const { callId } = first.of("tool_call")[1];
  expect(stored.filter((event) => event.callId === callId)).toMatchObject([
    { type: "tool_call" },
    {
      type: "permission_request",
      tool: "edit",
      diff: expect.stringContaining("+[secret]"),
      suggestions: [expect.stringContaining("edit")],
    },
    { type: "permission", by: "handler" },
    { type: "tool_result" },
    { type: "file_changed" },
  ]);
  expect(JSON.stringify(stored)).not.toContain(SECRET);
});

test("nobody is said to be asked when nobody is there", async () => {
  const { of } = await collect((await start([{ shell: "touch x" }, DONE], { permissions: {} })).send("Go."));
  expect([of("permission_request"), of("permission")]).toMatchObject([[], [{ by: "unattended" }]]);
});

test("two readers, one late, see the same events; one that stalls or leaves does nothing to the turn", async () => {
  const [reached, released] = [deferred(), deferred()];
  const run = () => reached.resolve() ?? released.promise;
  const tools = [{ name: "wait", description: "Waits", input: {}, run }];
  const turn = (await start([{ text: "One two three.", tool: { name: "wait" } }, DONE], { tools })).send("Go.");
  const [own, early] = [collect(turn), all(turn.events())];
  await turn.events().next();
  for await (const _ of turn.events()) break;
  await reached.promise;
  const late = all(turn.events());
  const leaving = new AbortController();
  const [aborted, returned] = [turn.events({ after: 1000, signal: leaving.signal }), turn.events({ after: 1000 })];
  const pending = [aborted.next(), returned.next()];
  leaving.abort();
  await returned.return();
  expect(await Promise.all(pending)).toMatchObject([{ done: true }, { done: true }]);
  released.resolve();

  const { events, result } = await own;
  expect([result.status, await early, await late, await all(turn.events())]).toEqual([
    "completed",
    events,
    events,
    events,
  ]);
  expect(await all(turn.events({ after: events[3].seq }))).toEqual(events.slice(4));
  expect(await all(turn.events({ after: events.at(-1).seq }))).toEqual([]);
  expect(() => turn.events({ after: "3" })).toThrow(/after/);
});

test("a second loop throws and harms nobody, and a reader of a failed turn just ends", async () => {
  const turn = (await start([{ error: { status: 500 } }])).send("Go.");
  const first = collect(turn);
  expect((await failureOf(all(turn))).message).toContain("turn.events()");
  expect((await first).error.code).toBe("provider_error");
  expect((await all(turn.events())).at(-1).result.status).toBe("failed");
});

test("a reader that stalls for ever holds nothing: it is told what it has missed, and one that keeps up misses nothing", async () => {
  const big = { shell: "true", result: { output: "x".repeat(2 ** 20) }, times: 30 };
  const turn = (await start([big, DONE])).send("Go.");
  const [stalled, keeping] = [turn.events(), all(turn.events())];
  await stalled.next();
  const { events } = await collect(turn);
  expect((await keeping).map(({ seq }) => seq)).toEqual(events.map(({ seq }) => seq));
  await delay(0);
  const [warning, ...rest] = await all(stalled);
  expect(warning).toMatchObject({ type: "warning", message: expect.stringContaining("dropped"), seq: rest[0].seq - 1 });
  expect([rest.at(-1).type, JSON.stringify(rest).length < 8.1 * 2 ** 20]).toEqual(["result", true]);
});

test.each([
  ["from the start", 1, 99_597],
  ["from the middle of a flood", 99_950, 99_950],
  ["after the end", undefined, undefined],
])("previews go first, and without a warning, for a reader %s", async (_, joinsAt, firstPreview) => {
  const log = new EventLog();
  let reader;
  for (let seq = 1; seq <= 100_000; seq++) {
    if (seq === joinsAt) reader = log.read(0);
    log.push({ type: seq % 100 ? "text_delta" : "text", seq }, 1056);
  }
  log.push({ type: "result", seq: 100_001 }, 0);
  const events = await all(reader ?? log.read(0));
  const numbers = (kind) => events.filter(({ type }) => type === kind).map(({ seq }) => seq);
  expect([numbers("text").length, numbers("warning")]).toEqual([1000, []]);
  expect([numbers("text_delta")[0], numbers("text_delta").at(-1)]).toEqual([firstPreview, joinsAt && 99_999]);
  expect(events.map(({ seq }) => seq)).toEqual(events.map(({ seq }) => seq).sort((a, b) => a - b));
});

test("an in-process tool gets the id of its own call, among equal calls and under a repeated id", async () => {
  const tools = [{ name: "mine", description: "Says its id", input: {}, run: (_, { callId }) => callId }];
  const call = { tool: { name: "mine" } };
  const steps = [{ calls: [call, call] }, { ...call, id: "call_0", times: 2 }, DONE];
  const { of } = await collect((await start(steps, { tools })).send("Go."));
  expect(of("tool_result").map(({ output }) => output)).toEqual(of("tool_result").map(({ callId }) => callId));
  expect(of("tool_result").at(-1).output).toBe("call_0#2");
});

test("the fake agent shows a command's output and its exit code, real or scripted", async () => {
  const steps = [{ shell: "printf 'é\\n'; exit 4" }, { shell: "make", result: { output: "No.", exitCode: 2 } }, DONE];
  const { of } = await collect((await start(steps)).send("Go."));
  expect([of("tool_output"), of("tool_result")]).toMatchObject([
    [{ text: "é\n" }],
    [4, 2].map((exitCode) => ({ exitCode, isError: true })),
  ]);
});
