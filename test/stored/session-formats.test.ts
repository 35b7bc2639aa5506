import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Playback } from "../../src/agents/acp/store.ts";
import { Messages } from "../../src/agents/opencode/past/messages.ts";
import { pastOf } from "../../src/history/past.ts";
import { listSessions, readSession } from "../../src/index.ts";
import { FULL } from "../support/matrix.ts";
import { holds } from "../support/property.ts";
import { account, asLines, FORMATS, idOf, turnOf } from "../support/stores.ts";

const ID = idOf(1);
const TWO = [turnOf("one"), turnOf("two")];
const words = fc.string({ unit: fc.constantFrom(...'ab \n\r"\\{}<>\u2028\u001b\0é😀') }).map((text) => `x${text}`);
const conversations = fc.array(fc.record({ prompt: words, output: words, answer: words }), {
  minLength: 1,
  maxLength: 4,
});

function simplified(turns) {
  return turns.map(({ prompt, events }) => ({
    prompt,
    output: events.find(({ type }) => type === "tool_result")?.output,
    answer: events.find(({ type }) => type === "text")?.text,
  }));
}

/** The records with one field, at any depth, replaced by any value or left out. */
function damaged(records) {
  const paths = [];
  const walk = (value, path) => {
    if (path.length > 1) paths.push(path);
    if (typeof value === "object" && value !== null)
      for (const key of Object.keys(value)) walk(value[key], [...path, key]);
  };
  walk(records, []);
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(undefined, "__proto__", { toString: 1 }));
  return fc.tuple(fc.constantFrom(...paths), value).map(([path, replacement]) => {
    const copy = structuredClone(records);
    path.slice(0, -1).reduce((at, key) => at[key], copy)[path.at(-1)] = replacement;
    return JSON.parse(JSON.stringify(copy));
  });
}

/** What holds for every transcript: plain JSON, rising numbers, text where text belongs, and one result for each call. */
function expectSound(turns) {
  expect(JSON.parse(JSON.stringify(turns))).toEqual(turns);
  const all = turns.flatMap(({ events }) => events);
  expect(all.map(({ seq }) => seq)).toEqual(all.map((_, at) => at + 1));
  for (const { prompt, events } of turns) {
    const ids = (type) => events.flatMap((event) => (event.type === type ? event.callId : [])).sort();
    expect(ids("tool_result")).toEqual([...new Set(ids("tool_call"))]);
    const texts = events.flatMap(({ text = "", output = "", tool = "", callId = "" }) => [text, output, tool, callId]);
    expect([prompt, ...texts].filter((one) => typeof one !== "string")).toEqual([]);
  }
}

describe.each(Object.keys(FORMATS))("%s", (agent) => {
  const read = async ({ options }) => (await readSession({ agent, id: ID }, options)).turns;

  test("any conversation is read back, also with CRLF, a BOM, blank lines and records of new kinds", async () => {
    const store = account();
    const untidy = (records) => `\uFEFF${asLines(records).replaceAll("\n", '\r\n\r\n{"type":"new"}\n[1]\nnot JSON\n')}`;
    await holds(
      fc.asyncProperty(conversations, fc.constantFrom(asLines, untidy), async (turns, save) => {
        store.put(agent, ID, turns, save);
        expect(simplified(await read(store))).toEqual(turns);
      }),
      FULL ? 40 : 15,
    );
  });

  test("a file that ends at any point gives the start of its conversation", async () => {
    const store = account();
    const whole = asLines(FORMATS[agent].records(ID, store.cwd, TWO));
    await holds(
      fc.asyncProperty(fc.integer({ min: whole.indexOf("\n"), max: whole.length }), async (length) => {
        const kept = whole.slice(0, length);
        store.put(agent, ID, [], () => kept);
        const turns = await read(store);
        const finished = whole[length] === "\n" ? kept : kept.slice(0, kept.lastIndexOf("\n"));
        expect(turns.map(({ prompt }) => prompt)).toEqual(finished.match(/Ask-\w+\./g) ?? []);
        expectSound(turns);
      }),
      FULL ? 40 : 15,
    );
  });

  test("a field of any shape breaks neither the listing nor the reading", async () => {
    const store = account();
    const onWarning = (message) => expect.unreachable(message);
    await holds(
      fc.asyncProperty(damaged(FORMATS[agent].records(ID, store.cwd, TWO)), async (records) => {
        store.put(agent, ID, [], () => records);
        for (const entry of await listSessions({ ...store.options, agent, onWarning })) {
          const { turns } = await readSession(entry);
          expect(JSON.stringify(turns)).toMatch(/Answer-(one|two)/);
          expectSound(turns);
        }
      }),
      FULL ? 150 : 40,
    );
  });
});

test("OpenCode's rows and an ACP agent's updates may have a field of any shape", () => {
  const state = {
    status: "completed",
    input: { filePath: "a", content: "b" },
    output: "",
    metadata: { exists: false },
  };
  const reply = { role: "assistant", time: { created: 2, completed: 3 }, error: { data: { message: "No." } } };
  const rows = [
    { message: { role: "user", time: { created: 1 } }, part: { type: "text", text: "Ask." } },
    { message: reply, part: { type: "tool", tool: "write", callID: "c", state } },
    { message: structuredClone(reply), part: { type: "text", text: "Answer." } },
  ];
  const updates = [
    { sessionUpdate: "user_message_chunk", messageId: "u", content: { text: "Ask." } },
    { sessionUpdate: "tool_call", toolCallId: "c", kind: "execute", title: "ls", rawInput: { command: "ls" } },
    { sessionUpdate: "tool_call_update", toolCallId: "c", status: "completed", content: [{ content: { text: "a" } }] },
    { sessionUpdate: "agent_message_chunk", content: { text: "Answer." } },
  ];
  const asObject = (value) => (value?.constructor === Object ? value : {});
  holds(
    fc.property(damaged(rows), damaged(updates), (someRows, someUpdates) => {
      const [messages, playback] = [new Messages(), new Playback()];
      for (const [at, row] of someRows.entries()) messages.take(`m${at}`, asObject(row.message), asObject(row.part));
      for (const update of someUpdates) playback.take(update);
      for (const items of [messages.items, playback.end()]) {
        const { turns } = pastOf(items, {}, { cwd: "/project", home: "/home" });
        expect(JSON.stringify(turns)).toMatch(/Ask|Answer/);
        expectSound(turns);
      }
    }),
  );
});

test.each([
  ["pi", (records) => records.map((one) => (one.id === "r8" ? { ...one, parentId: "r3" } : one))],
  ["claude", (records) => records.map((one) => (one.uuid === "r8" ? { ...one, parentUuid: "r3" } : one))],
  ["gemini", (records) => records.toSpliced(7, 0, { $rewindTo: "u1" })],
  [
    "codex",
    (records) => records.toSpliced(13, 0, { type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } }),
  ],
])("%s: a turn that was rewound is left out", async (agent, rewind) => {
  const { put, options } = account();
  put(agent, ID, [...TWO, turnOf("three")], rewind);
  expect(simplified((await readSession({ agent, id: ID }, options)).turns)).toEqual([TWO[0], turnOf("three")]);
});

test("gemini: a rewind to the copy that a compaction made of a turn drops that turn", async () => {
  const { put, options } = account();
  const copies = ["<state_snapshot>", "Got it. Thanks for the additional context!", "Ask-two.", "Answer-two."].map(
    (text, at) => ({ id: `copy${at}`, type: at % 2 ? "gemini" : "user", content: [{ text }] }),
  );
  put("gemini", ID, TWO, (records) => [...records, { $set: { messages: copies } }, { $rewindTo: "copy2" }]);
  expect(simplified((await readSession({ agent: "gemini", id: ID }, options)).turns)).toEqual([TWO[0]]);
});
