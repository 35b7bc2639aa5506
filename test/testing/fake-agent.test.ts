import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ask, startSession } from "../../src/index.ts";
import { fakeAgent, startScriptedModel } from "../../src/testing/index.ts";
import { collect, failureOf, isAlive, scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";
import { FAMILY_SCRIPT, familyPids } from "../support/processes.ts";
import { callersSide, EVENTFUL } from "../support/replay.ts";

const DONE = { text: "Done." };

async function start(steps, more = {}) {
  const [fake, cwd] = [fakeAgent(steps), more.cwd ?? scratch()];
  const session = await startSession({
    ...fake.options,
    cwd,
    inheritEnv: false,
    env: { PATH: process.env.PATH },
    ...more,
  });
  onTestFinished(() => session.close());
  return { fake, session, cwd };
}

test("the real gate, hooks and tools run around it, and its calls have their effects", async () => {
  const [asked, seen] = [[], []];
  const { fake, session, cwd } = await start(EVENTFUL, {
    ...callersSide(asked),
    hooks: { afterTool: ({ tool }) => seen.push(tool) },
  });
  const { result, of } = await collect(session.send("Go on."));
  expect(result).toMatchObject({
    messages: ["Looking.", "All done."],
    changedFiles: [join(cwd, "notes.txt")],
    denials: [{ by: "handler", input: { command: "touch refused" } }],
    usage: { inputTokens: 500, outputTokens: 50, costUsd: 0.001 },
  });
  expect([asked, seen, fake.prompts]).toEqual([
    ["touch approved", "touch refused", 12],
    ["bash", "edit", "ticket"],
    ["Go on."],
  ]);
  expect(["approved", "refused", "notes.txt"].map((name) => existsSync(join(cwd, name)))).toEqual([true, false, true]);
  expect(
    of("text_delta")
      .map(({ text }) => text)
      .join(""),
  ).toBe("Looking.All done.");
});

test("edits, reads, questions, subagents and calls with a set result", async () => {
  const steps = [
    { edit: { path: "a.txt", oldText: "old", newText: "$& new" } },
    { read: "a.txt", calls: [{ read: "missing" }] },
    { question: { question: "Which?", options: ["This", "That"] } },
    { subagent: { prompt: "Help.", steps: [{ shell: "echo out; exit 1" }, { text: "Helped." }] } },
    { shell: "touch never", result: { output: "Canned." } },
    { tool: { name: "mcp__docs__find" } },
    DONE,
  ];
  const cwd = scratch({ "a.txt": "old\n" });
  const { session } = await start(steps, { cwd, permissions: { mode: "allow-all" }, onQuestion: () => ["That"] });
  const { of, result } = await collect(session.send("Go on."));
  expect(of("tool_result").map(({ output, isError, parentCallId }) => [output, isError, !!parentCallId])).toEqual([
    ["", false, false],
    ["$& new\n", false, false],
    [expect.stringContaining("ENOENT"), true, false],
    ["That", false, false],
    ["out\n", true, true],
    ["Helped.", false, false],
    ["Canned.", false, false],
    [expect.stringContaining('Give the step a "result"'), true, false],
  ]);
  expect([result.messages, existsSync(join(cwd, "never"))]).toEqual([["Done."], false]);
});

test("output is checked and repaired, and a cap stops it before the next call", async () => {
  const { fake, session } = await start([{ text: "No JSON." }, { text: "[1]" }, { shell: "true", times: "forever" }], {
    permissions: { mode: "allow-all" },
    budget: { maxTotalTokens: 400 },
  });
  expect((await session.send("List.", { output: { type: "array" } }).result).output).toEqual([1]);
  expect(fake.prompts).toHaveLength(2);
  expect((await failureOf(session.send("Spend.").result)).code).toBe("budget_exceeded");
  expect(session.usage.inputTokens).toBe(400);
});

test.each([
  [{ error: { status: 401 } }, { code: "auth" }],
  [{ error: { status: 429, retryAfterMs: 60_000 } }, { code: "rate_limited", retryAt: expect.any(Date) }],
  [
    { text: "Half", fault: "drop" },
    { code: "provider_error", retryable: true },
  ],
  [
    { text: "Half", fault: "crash" },
    { code: "agent_crashed", result: { text: "Half" } },
  ],
  [{ text: "Half", fault: "hang" }, { code: "timeout" }],
  [{ refusal: true }, { code: "provider_error", retryable: false }],
  [{ shell: "x" }, { code: "turn_failed", message: expect.stringContaining("no step left") }],
])("%j fails the turn", async (step, expected) => {
  const { session } = await start([step], { timeouts: { idleMs: 1000 } });
  expect((await collect(session.send("Go on."))).error).toMatchObject(expected);
});

test("sessions share a script, and resume only what it began", async () => {
  const fake = fakeAgent([{ error: { status: 429 }, times: 1 }, DONE, DONE]);
  expect((await failureOf(ask("One.", fake.options))).code).toBe("rate_limited");
  const { sessionId } = await ask("Two.", fake.options);
  expect((await ask("Three.", { ...fake.options, continueLast: true })).sessionId).toBe(sessionId);
  expect((await failureOf(ask("Four.", { ...fake.options, resume: "other" }))).code).toBe("session_not_found");
  expect(fake.prompts).toEqual(["One.", "Two.", "Three."]);
});

test("an interrupt ends its command, and steering gets a reply of its own", async () => {
  const cwd = scratch({ "family.sh": FAMILY_SCRIPT });
  const { fake, session } = await start([{ shell: "./family.sh" }], { cwd, permissions: { mode: "allow-all" } });
  const turn = session.send("Go on.");
  const pids = await familyPids(cwd);
  await turn.interrupt();
  expect([(await turn.result).status, pids.filter(isAlive)]).toEqual(["interrupted", []]);
  fake.play([{ text: "First words.", delayMs: 200 }, DONE]);
  const steered = session.send("Write.");
  const { result } = await collect(steered, ({ text }) => text === "First " && steered.steer("Shorter."));
  expect([result.messages, fake.prompts.at(-1)]).toEqual([["First words.", "Done."], "Shorter."]);
});

test("the command line plays a script file, however it was saved", async () => {
  const clean = readFileSync(new URL("../fixtures/formats/script-1.json", import.meta.url), "utf8");
  const cwd = scratch({
    "a.json": clean,
    "b.json": `\ufeff// A comment\r\n${clean.replaceAll("\n", "\r\n")}`,
    "c.json": { formatVersion: 2 },
    "d.json": { formatVersion: 1, steps: [{ txet: "" }] },
  });
  const run = (args, env) => reins(["ask", ...args, "Hi."], { cwd, env }).done;
  expect(await run(["-a", "fake", "--script", "a.json"])).toMatchObject({ code: 3, stdout: "Grüße.\n" });
  expect(await run([], { REINS_AGENT: "fake", REINS_SCRIPT: "b.json" })).toMatchObject({ code: 3, stdout: "Grüße.\n" });
  for (const [args, cause] of [
    [["--script", "c.json"], "Update reins"],
    [["--script", "d.json"], 'Did you mean "text"?'],
    [["-a", "fake"], "Give --script"],
  ])
    expect(await run(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test("the scripted model refuses what only the fake agent can do", async () => {
  expect((await failureOf(startScriptedModel([{ fault: "crash" }]))).code).toBe("unsupported");
});
