// Sessions that the real CLIs have compacted, rewound and steered, each in its own way.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, listSessions, readSession } from "../../src/index.ts";
import { collect, failureOf, realAgent, until } from "../support/bench.ts";
import { changeSettings } from "../support/gemini.ts";
import { FULL } from "../support/matrix.ts";

const SUMMARY = [{ text: "<summary>The gist.</summary>", times: "forever" }];
const say = (t, session, word, more = {}) => t.turn(session, [{ text: `Answer-${word}.`, ...more }], `Ask-${word}.`);
const read = async (t, id) => (await readSession({ agent: t.agent, id }, t.options())).turns;
const said = (turns) =>
  turns.map(({ events }) =>
    events
      .flatMap(({ type, text }) => (/^(user_message|text)$/.test(type) ? text : type === "compaction" ? type : []))
      .join(" "),
  );

/** How each agent is made to `compact`, and to `rewind` its last turn. */
const WAYS = {
  claude: {
    compact: (t, session) => t.turn(session, SUMMARY, "/compact", { expand: true }),
    async rewind(t, session) {
      const projects = join(t.options().env.CLAUDE_CONFIG_DIR ?? join(t.home, ".claude"), "projects");
      const path = join(projects, readdirSync(projects)[0], `${session.id}.jsonl`);
      const find = () =>
        readFileSync(path, "utf8")
          .split("\n")
          .find((line) => /"type":"user".*Ask-undone/.test(line));
      const { uuid } = JSON.parse(await until(find));
      const target = { target_message_uuid: uuid, last_seen_user_message_uuid: uuid };
      expect(await session.control("rewind_conversation", target)).toMatchObject({ rewound: true });
    },
  },
  codex: {
    async compact(_t, session) {
      await session.control("thread/compact/start", { threadId: session.id });
      await until(async () => {
        const { data } = await session.control("thread/turns/list", { threadId: session.id });
        return data.length === 3 && data[0].status === "completed";
      });
    },
    async rewind(_t, session) {
      const { data } = await session.control("thread/turns/list", { threadId: session.id });
      await session.control("thread/revert", { threadId: session.id, beforeTurnId: data[0].id });
    },
  },
  opencode: {
    compact: (t, session) =>
      session.control(`POST /session/${session.id}/summarize`, {
        providerID: "scripted",
        modelID: t.lastRequest().model,
      }),
    async rewind(_t, session) {
      const messages = await session.control(`GET /session/${session.id}/message`);
      const messageID = messages.findLast(({ info }) => info.role === "user").info.id;
      await session.control(`POST /session/${session.id}/revert`, { messageID });
    },
  },
  copilot: {
    compact: (_t, session) => session.control("session.history.compact"),
    async rewind(_t, session) {
      const { events } = await session.control("session.getMessages");
      const eventId = events.findLast(({ type }) => type === "user.message").id;
      await session.control("session.history.rewind", { eventId, mode: "conversation" });
    },
  },
  pi: {
    prepare(t) {
      const path = join(t.home, ".pi/agent/settings.json");
      t.write({ [path]: { ...JSON.parse(readFileSync(path, "utf8")), compaction: { keepRecentTokens: 1 } } });
    },
    compact: (_t, session) => session.control("compact"),
  },
};

test.each(Object.keys(WAYS))(
  "%s: steering, a compaction and a rewind are read, and a fork goes behind them",
  async (agent) => {
    const t = await realAgent(agent);
    const { prepare, compact, rewind } = WAYS[agent];
    prepare?.(t);
    const session = await t.start();
    t.model.play([{ shell: "until test -e steered; do sleep 0.05; done" }, { text: "Answer-one." }]);
    const first = session.send("Ask-one.");
    await collect(first, ({ type }) => {
      if (type === "tool_call") void first.steer("Steer.").then(() => t.write({ steered: "" }));
    });
    await say(t, session, "two");
    t.model.play(SUMMARY);
    await compact(t, session);
    await say(t, session, "three");
    if (rewind) await say(t, session, "undone").then(() => rewind(t, session));
    await session.close();
    const whole = ["Ask-one. Steer. Answer-one.", "Ask-two. Answer-two. compaction", "Ask-three. Answer-three."];
    expect(said(await read(t, session.id))).toEqual(whole);
    expect((await listSessions(t.options())).map(({ id }) => id)).toEqual([session.id]);

    for (const forkAt of FULL ? [1, 2, 3] : [1]) {
      const copy = await t.start({ resume: session.id, forkAt });
      await say(t, copy, "four");
      await copy.close();
      const { raw } = t.lastRequest();
      expect([raw.includes("Ask-three"), raw.includes("Ask-undone")]).toEqual([forkAt === 3, false]);
      if (forkAt === 1)
        expect([/Steer\.[\s\S]*Answer-one/.test(raw), /Ask-two|The gist/.test(raw)]).toEqual([true, false]);
      const turns = said(await read(t, copy.id));
      // Of the turns before a compaction, a copy that keeps the compaction may hold only the summary.
      expect(turns.slice(forkAt === 1 ? 0 : -1)).toEqual([
        ...(forkAt === 1 ? [whole[0]] : []),
        "Ask-four. Answer-four.",
      ]);
    }
  },
);

test("gemini: a turn that it dropped and the turns that it summarised are read once", async () => {
  const t = await realAgent("gemini");
  changeSettings(t.home, { model: { name: "gemini-2.5-pro", compressionThreshold: 0.01 } });
  const session = await t.start();
  const long = "word ".repeat(4000);
  await t.turn(session, [{ text: "Answer-one." }], `Ask-one. ${long}`);
  await t.attempt(session, [{ shell: "echo ran" }, { error: { status: 400, message: "No." } }], "Ask-failed.");
  await t.attempt(session, [{ error: { status: 400, message: "No." } }], "Ask-refused.");
  await say(t, session, "two", { usage: { inputTokens: 50_000, outputTokens: 10 } });
  await t.turn(session, [{ text: "Answer-three.", times: "forever" }], "Ask-three.");
  await session.close();
  const turns = await read(t, session.id);
  expect(said(turns).map((line) => line.replace(` ${long}`, ""))).toEqual([
    "Ask-one. Answer-one.",
    "Ask-failed.",
    "Ask-refused.",
    "Ask-two. Answer-two. compaction",
    "Ask-three. Answer-three.",
  ]);
  const copy = await t.start({ resume: session.id, forkAt: 1 });
  await say(t, copy, "four");
  expect(t.lastRequest().raw.match(/Ask-\w+/g)).toEqual(["Ask-one", "Ask-four"]);
  expect(turns[1].events.at(-1)).toMatchObject({ type: "tool_result", output: "ran", exitCode: 0 });
});

test("gemini: a command that was interrupted is read as failed", async () => {
  const t = await realAgent("gemini");
  const session = await t.start();
  t.model.play([{ shell: "touch begun; sleep 60" }]);
  const turn = session.send("Ask-stopped.");
  await Promise.all([collect(turn), until(() => t.has("begun")).then(() => turn.interrupt())]);
  await session.close();
  const [{ events }] = await read(t, session.id);
  expect(events.at(-1)).toMatchObject({
    type: "tool_result",
    isError: true,
    output: expect.stringContaining("cancelled"),
  });
});

test("opencode: an untrusted checkout's sessions are found in its stand-in, and reading runs no plugin", async () => {
  const t = await realAgent("opencode");
  t.model.play([{ write: { path: "made.txt", content: "x\n" } }, { text: "Done." }]);
  const { sessionId } = await ask("Ask-one.", t.options({ trustProject: false }));
  const mark = JSON.stringify(join(t.cwd, "plugin-ran"));
  t.write({ ".opencode/plugin/p.js": `import { writeFileSync } from "node:fs";\nwriteFileSync(${mark}, "");\n` });
  const entries = await listSessions(t.options());
  expect(entries).toMatchObject([{ id: sessionId, cwd: t.cwd, title: "Ask-one." }]);
  const { cwd, turns } = await readSession(entries[0]);
  const changed = turns[0].events.find(({ type }) => type === "file_changed");
  expect([cwd, changed.path, t.has("plugin-ran")]).toEqual([t.cwd, join(t.cwd, "made.txt"), false]);
  expect((await failureOf(readSession(entries[0], { cwd: t.outside }))).code).toBe("session_not_found");
});

test("codex: plans, denied calls, subagents and the calls inside a script are read", async () => {
  const t = await realAgent("codex");
  const session = await t.start({ plans: true, permissions: { mode: "allow-all", deny: ["bash(touch *)"] } });
  const plan = { tool: { name: "update_plan", input: { plan: [{ step: "Fix it", status: "in_progress" }] } } };
  const subagent = { prompt: "Help.", steps: [{ shell: "echo inner" }, { text: "Helped." }] };
  await t.turn(session, [plan, { shell: "touch denied" }, { subagent }, { text: "Done." }]);
  await session.setModel("gpt-6.3-astra");
  await t.turn(session, [{ shell: "echo scripted" }, { text: "Done." }]);
  await session.close();
  const [one, two] = await read(t, session.id);
  const of = ({ events }, type, tool) => events.filter((event) => event.type === type && event.tool === tool);
  expect(of(one, "plan")).toMatchObject([{ items: [{ text: "Fix it", status: "in_progress" }] }]);
  expect(of(one, "tool_result", "bash")).toMatchObject([
    { isError: true, output: expect.stringContaining("denied") },
    { output: "inner\n", parentCallId: of(one, "tool_call", "subagent")[0].callId },
  ]);
  expect(two.events.filter(({ type }) => type === "tool_call")).toMatchObject([
    { input: { command: "echo scripted" } },
  ]);
  expect((await listSessions(t.options())).map(({ id }) => id)).toEqual([session.id]);
});

test("claude: calls that ran side by side, a plan and an interrupted turn are read", async () => {
  const t = await realAgent("claude");
  const session = await t.start({ plans: true });
  t.write({ "a.txt": "text-a\n", "b.txt": "text-b\n" });
  const task = { tool: { name: "TaskCreate", input: { subject: "Fix it", description: "Fix it." } } };
  await t.turn(session, [{ calls: [{ read: "a.txt" }, { read: "b.txt" }] }, task, { text: "Done." }], "Ask-one.");
  t.model.play([{ shell: "sleep 60" }]);
  const stopped = session.send("Ask-stopped.");
  await collect(stopped, ({ type }) => void (type === "permission" && stopped.interrupt()));
  await say(t, session, "two");
  await session.close();
  const turns = await read(t, session.id);
  expect(said(turns)).toEqual(["Ask-one. Done.", "Ask-stopped.", "Ask-two. Answer-two."]);
  expect(turns[0].events.flatMap(({ output }) => /text-\w/.exec(output)?.[0] ?? []).sort()).toEqual([
    "text-a",
    "text-b",
  ]);
  expect(turns[0].events.find(({ type }) => type === "plan").items).toEqual([{ text: "Fix it", status: "pending" }]);
});

test("a fork at a turn is recorded, and replays without the store", async () => {
  const t = await realAgent("claude");
  const session = await t.start();
  for (const word of ["one", "two"]) await say(t, session, word);
  await session.close();
  const [cassette, fork] = [join(t.outside, "fork.jsonl"), { continueLast: true, forkAt: 1 }];
  t.model.play([{ text: "Forked." }]);
  await ask("Go.", t.options({ ...fork, record: cassette }));
  const replay = t.options({ ...fork, replay: cassette, configDir: t.outside });
  expect((await ask("Go.", replay)).text).toBe("Forked.");
  expect((await failureOf(ask("Go.", { ...replay, forkAt: 2 }))).message).toContain("forkAt");
});
