import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask } from "../../src/index.ts";
import { collect, failureOf, scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";
import { ODD_AGENT, oddEnv, oddOptions } from "../support/odd-agent.ts";
import { callersSide, replaying } from "../support/replay.ts";
import { stored, TAPED_AGENTS } from "../support/tapes.ts";

const saved = (change) => join(scratch({ file: change(readFileSync(stored("claude"), "utf8")) }), "file");
const run = (replay, more) => ask("Go on.", { agent: "claude", replay, cwd: scratch(), ...callersSide(), ...more });

// Users keep such files. If a change to a driver breaks one, it needs a migration, not a new recording.
test.each(TAPED_AGENTS)("a stored cassette of %s replays", async (agent) => {
  const asked = [];
  const { session, cwd } = await replaying(agent, stored(agent), callersSide(asked));
  const { result } = await collect(session.send("Go on."));
  expect(result).toMatchObject({ status: "completed", text: "All done.", changedFiles: [join(cwd, "notes.txt")] });
  expect([asked, result.usage.outputTokens]).toEqual([["touch approved", "touch refused", 12], 50]);
  expect((await failureOf(session.send("One more.").result)).message).toContain("no further prompt");
});

test("a cassette checked out with CRLF, or saved with a byte-order mark and blank lines, replays", async () => {
  expect((await run(saved((text) => `\ufeff${text.replaceAll("\n", "\r\n\r\n")}`))).text).toBe("All done.");
});

test.each([
  ["is truncated", (text) => text.slice(0, text.length / 2)],
  ["is truncated", (text) => text.replace(/.*\n$/, "")],
  ["has format version 3", (text) => text.replace('"formatVersion":1', '"formatVersion":3')],
  [":3 is no entry", (text) => text.split("\n").toSpliced(2, 0, "<<<<<<< HEAD").join("\n")],
  ["is not a cassette", () => ""],
])("a cassette that %s is invalid_file", async (cause, change) => {
  expect(await failureOf(run(saved(change)))).toMatchObject({
    code: "invalid_file",
    message: expect.stringContaining(cause),
  });
});

test("an entry of format 2 with the wrong shape is invalid_file, by its line", async () => {
  const text = readFileSync(new URL("../fixtures/formats/cassettes-2/claude/interrupt.jsonl", import.meta.url), "utf8");
  const file = join(
    scratch({ file: text.split("\n").toSpliced(3, 0, '{"event":{"type":"text"}}').join("\n") }),
    "file",
  );
  expect(await failureOf(run(file))).toMatchObject({
    code: "invalid_file",
    message: expect.stringContaining(":4 is no entry"),
  });
});

test("a secret in native or args is kept only as a digest, and still has to be the same", async () => {
  const [record, cwd] = [join(scratch(), "a.jsonl"), scratch()];
  const given = (word, folder) => ({
    cwd: folder,
    args: [`--pin=${word}`],
    native: { settings: { env: { PIN: word } }, addDirs: [folder] },
  });
  await ask("Hello.", oddOptions({ record, ...given("hunter2", cwd) }));
  expect(readFileSync(record, "utf8")).not.toContain("hunter2");
  const replay = (word) => ask("Hello.", { agent: "claude", replay: record, ...given(word, scratch()) });
  expect((await replay("hunter2")).text).toBe("Hello.");
  expect((await failureOf(replay("hunter3"))).message).toContain("native.settings.env.PIN");
});

test("a replay of format 2 gives the frames to onFrame, and plays no other mode", async () => {
  const [record, live, replayed] = [join(scratch(), "a.jsonl"), [], []];
  await ask("noise", oddOptions({ record, onFrame: (text) => live.push(text) }));
  await ask("noise", { agent: "claude", replay: record, onFrame: (text) => replayed.push(text) });
  expect([replayed, live.includes("Welcome!")]).toEqual([live, true]);
  const { session } = await replaying("claude", record);
  expect((await failureOf(session.setMode("allow-all"))).code).toBe("replay_diverged");
});

test.each([
  [{ systemPrompt: "New." }, /start differs\.\n {2}systemPrompt/],
  [{ tools: [{ ...callersSide().tools[0], run: () => "Another title" }] }, /- "A title"\n {2}\+ "Another title"/],
  [{ agent: "codex" }, /was recorded on claude/],
])("a replay with %j fails, and shows why", async (more, message) => {
  expect((await failureOf(run(stored("claude"), more))).message).toMatch(message);
});

test("a crash replays as a crash, and a replay that waits for an interrupt in vain fails", async () => {
  const [crash, stopped] = [join(scratch(), "new", "crash.jsonl"), join(scratch(), "stopped.jsonl")];
  const live = await failureOf(ask("exit-silently", oddOptions({ record: crash })));
  expect(await failureOf(ask("exit-silently", { agent: "claude", replay: crash }))).toMatchObject({
    code: live.code,
    message: live.message,
  });
  await failureOf(ask("silence", oddOptions({ record: stopped, timeoutMs: 500 })));
  expect((await failureOf(ask("silence", { agent: "claude", replay: stopped }))).message).toMatch(
    /did this next.*interrupt/s,
  );
});

test("the command line records, and replays with no agent named or installed", async () => {
  const cwd = scratch();
  const line = ["ask", "-a", "claude", "--binary", ODD_AGENT, "--record", "a.jsonl", "Hello."];
  expect((await reins(line, { cwd, env: oddEnv() }).done).code).toBe(0);
  const replay = (prompt) => reins(["ask", "--replay", "a.jsonl", prompt], { cwd, env: {} }).done;
  expect(await replay("Hello.")).toMatchObject({ code: 0, stdout: "Hello.\n" });
  expect(await replay("Bye.")).toMatchObject({ code: 1, stderr: expect.stringContaining("replay_diverged") });
  expect((await reins(line.with(6, "."), { cwd, env: oddEnv() }).done).stderr).toContain("cannot be written");
});
