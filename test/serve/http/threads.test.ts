import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../../scripts/commands.mjs";
import { failureOf, scratch, until } from "../../support/bench.ts";
import { answer, message, readRun, refusalOf, served, take } from "./client.ts";

const ALWAYS = [{ text: "Yes.", times: "forever" }];
const sessionOf = ({ last }) => last.result.sessionId;
const fileOf = ({ state }) => join(state, "threads", readdirSync(join(state, "threads"))[0]);

test("one owner cannot reach another's thread, run or interrupt", async () => {
  const t = served([{ shell: "touch one" }, ...ALWAYS]);
  const bob = t.as("bob");
  const [asked] = (await t.say("Ann's secret.", { runId: "run" })).interrupts;
  const missing = await refusalOf(bob.watch("no-such-run"));
  expect(missing.status).toBe(404);
  const rejoin = bob.post({ runId: "run", messages: [message("Mine.")] }, { "last-event-id": "1" });
  for (const attempt of [bob.watch("run"), bob.cancel("run"), rejoin])
    expect(await refusalOf(attempt)).toEqual(missing);
  expect((await bob.post({ resume: [answer(asked, { approved: true })] })).status).toBe(409);
  const his = await bob.say("Mine.", { runId: "run" });
  expect(JSON.stringify(his.events)).not.toContain("secret");
  const hers = await t.resume(answer(asked, { approved: false }));
  expect([hers.last.result.denials.length, sessionOf(hers) === sessionOf(his)]).toEqual([1, false]);

  await t.restart();
  expect([sessionOf(await bob.say("Again.")), sessionOf(await t.say("Again."))]).toEqual([his, hers].map(sessionOf));
  const others = [t.as("an").say("Hi.", { threadId: "nthread" }), bob.say("Hi.", { threadId: sessionOf(hers) })];
  expect((await Promise.all(others)).map(sessionOf)).not.toContain(sessionOf(hers));
  expect((await t.as("").watch("run")).status).toBe(401);
});

test("after a restart a thread resumes its session, and a repeated request repeats no turn", async () => {
  const t = served([{ text: "Half", fault: "hang" }, ...ALWAYS]);
  const body = { threadId: "../../x", runId: "run", messages: [message("One.")] };
  const response = await t.post(body);
  await take(t.watch("run"), ({ delta }) => delta);
  await t.restart();
  expect((await readRun(response)).last.outcome).toEqual({ type: "cancelled" });
  expect(await refusalOf(t.post(body))).toMatchObject({ status: 410, code: "run_gone" });
  expect(await refusalOf(t.post(body, { "last-event-id": "2" }))).toMatchObject({ status: 404 });
  const { session } = JSON.parse(readFileSync(fileOf(t), "utf8"));
  const next = await readRun(
    t.post({ ...body, runId: "next", messages: [...body.messages, message("A."), message("B.")] }),
  );
  expect([sessionOf(next), t.fake.prompts]).toEqual([session.id, ["One.", "A.\n\nB."]]);
  expect([readdirSync(t.state), statSync(fileOf(t)).mode & 0o777]).toEqual([["threads"], 0o600]);
  await t.close();
  expect([t.sessions, await refusalOf(t.open("Hi."))]).toMatchObject([{ started: 2, closed: 2 }, { status: 503 }]);
});

test("a thread of format 1 opens, however it was saved, and a newer or damaged one is left alone", async () => {
  const t = served([], { agent: "fake", cwd: scratch(), native: { script: ALWAYS } });
  cpSync(join(root, "test/fixtures/formats/http-threads-1"), t.state, { recursive: true });
  const text = readFileSync(fileOf(t), "utf8");
  for (const saved of [text, `\ufeff// Mine\r\n${text.replaceAll("\n", "\r\n")}`]) {
    await t.restart();
    writeFileSync(fileOf(t), saved);
    expect((await t.open("Hi.", { runId: "first-run" })).status).toBe(410);
    expect(sessionOf(await t.say("Hi."))).toBe("7c1f0a52-3d0e-4b8a-9a55-0f6f1d2b9c41");
  }
  for (const [saved, problem] of [
    [text.replace('"formatVersion": 1', '"formatVersion": 2'), "Update reins"],
    [text.slice(0, 60), "not valid JSON"],
    [text.replace('"ann"', '"bob"'), "another thread"],
    ["[]", "expected object"],
  ]) {
    await t.restart();
    writeFileSync(fileOf(t), saved);
    expect(await failureOf(t.open("Hi."))).toMatchObject({
      code: "invalid_file",
      message: expect.stringContaining(problem),
    });
    expect(readFileSync(fileOf(t), "utf8")).toBe(saved);
  }
});

test("a thread whose session is gone says so, and one that cannot be saved sends no prompt", async () => {
  const t = served(ALWAYS);
  cpSync(join(root, "test/fixtures/formats/http-threads-1"), t.state, { recursive: true });
  expect((await t.say("Hi.")).last).toMatchObject({ type: "RUN_ERROR", code: "session_not_found" });
  const stuck = served(ALWAYS, {}, { state: join(scratch({ file: "" }), "file") });
  expect([(await stuck.say("Hi.")).last.code, stuck.fake.prompts]).toEqual(["write_failed", []]);
});

test("an idle session is closed, also one that waits for an answer, but not one at work", async () => {
  const t = served(
    [{ text: "A slow answer.", delayMs: 60 }, { shell: "touch one" }, ...ALWAYS],
    {},
    { idleSessionMs: 50 },
  );
  const first = await t.say("One.");
  await until(() => t.sessions.closed === 1);
  const [asked] = (await t.say("Two.")).interrupts;
  await until(() => t.sessions.closed === 2);
  expect((await t.post({ resume: [answer(asked, { approved: true })] })).status).toBe(409);
  expect([sessionOf(await t.say("Three.")), readdirSync(t.cwd)]).toEqual([sessionOf(first), []]);
});

test("at the limit of sessions, the longest idle one makes room, and busy ones do not", async () => {
  const t = served(ALWAYS, {}, { maxSessions: 2 });
  const say = (threadId) => t.say("Hi.", { threadId });
  const [a] = [await say("a"), await say("b"), await say("c"), await say("b")];
  expect(t.sessions).toEqual({ started: 3, closed: 1 });
  t.fake.play([{ shell: "touch one", times: 2 }, ...ALWAYS]);
  const responses = await Promise.all(
    ["d", "e", "a"].map((threadId) => t.open("Hi.", { threadId, runId: `${threadId}2` })),
  );
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 503]);
  const [d] = await Promise.all(responses.slice(0, 2).map(readRun));
  expect(await refusalOf(t.open("Hi.", { threadId: "a" }))).toMatchObject({ code: "too_many_sessions" });
  await readRun(t.post({ threadId: "d", resume: [answer(d.interrupts[0], { approved: false })] }));
  expect(sessionOf(await t.say("Hi.", { threadId: "a", runId: "a2" }))).toBe(sessionOf(a));
  expect(t.sessions).toEqual({ started: 6, closed: 4 });

  t.fake.play([{ shell: "touch one" }, ...ALWAYS]);
  await say("a");
  expect((await t.open("Hi.", { threadId: "f" })).status).toBe(503);
  await t.cancel("e2");
  expect((await say("f")).text).toBe("Yes.");
});

test("when authorize gives a stricter policy, it holds from the next message", async () => {
  const t = served([...ALWAYS], { permissions: { mode: "allow-all" } });
  const first = await t.say("One.");
  t.options.permissions = { mode: "read-only" };
  t.fake.play([{ shell: "touch one" }, { text: "Denied." }]);
  const second = await t.say("Two.");
  expect([sessionOf(second), second.last.result.denials.length, readdirSync(t.cwd)]).toEqual([sessionOf(first), 1, []]);
});
