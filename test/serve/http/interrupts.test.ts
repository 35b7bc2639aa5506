import { existsSync } from "node:fs";
import { join } from "node:path";
import { HttpAgent } from "@ag-ui/client";
import { expect, test } from "vitest";
import { until } from "../../support/bench.ts";
import { answer, message, readRun, refusalOf, served } from "./client.ts";

const YES = { approved: true };
const made = (t, ...names) => names.map((name) => existsSync(join(t.cwd, name)));
const dropped = ({ id }) => ({ interruptId: id, status: "cancelled" });

test("an approval holds for one call, as it was asked", async () => {
  const t = served([{ shell: "touch one" }, { shell: "touch one" }, { text: "Done." }]);
  const first = await t.say("Go.");
  const [asked] = first.interrupts;
  expect(asked).toMatchObject({
    reason: "tool_call",
    message: "Run touch one",
    toolCallId: first.of("TOOL_CALL_START")[0].toolCallId,
    metadata: { tool: "bash", input: { command: "touch one" } },
    responseSchema: { required: ["approved"], additionalProperties: false },
  });
  expect(Date.parse(asked.expiresAt)).toBeGreaterThan(Date.now() + 25 * 60_000);
  for (const payload of [
    { ...YES, editedArgs: { command: "touch other" } },
    { ...YES, input: { command: "touch other" } },
    { ...YES, remember: ["bash"] },
    { approved: "false" },
    true,
    undefined,
  ])
    expect(await refusalOf(t.post({ resume: [answer(asked, payload)] }))).toMatchObject({
      status: 400,
      message: expect.stringContaining("resume[0].payload"),
    });
  expect((await t.post({ resume: [answer(asked, YES), dropped(asked)] })).status).toBe(400);
  expect((await t.open("And this.", { resume: [answer(asked, YES)] })).status).toBe(400);
  expect(made(t, "one", "other")).toEqual([false, false]);

  const [again] = (await t.resume(answer(asked, YES))).interrupts;
  expect(made(t, "one")).toEqual([true]);
  expect(await refusalOf(t.post({ resume: [answer(asked, YES)] }))).toMatchObject({
    status: 409,
    code: "interrupt_closed",
  });
  const { last } = await t.resume(answer(again, { approved: false, reason: "Once is enough." }));
  expect(last.result.denials).toMatchObject([{ by: "handler", reason: expect.stringContaining("Once is enough.") }]);
});

test("the operator's policy decides first, and the operator's handler keeps clients out", async () => {
  const t = served([{ shell: "touch one" }, { text: "Done." }], { permissions: { deny: ["bash(touch *)"] } });
  const loosening = { options: { permissions: { mode: "allow-all" } }, permissions: { mode: "allow-all" }, cwd: "/" };
  const run = await t.say("Go.", { ...loosening, forwardedProps: loosening, state: loosening });
  expect(run.last.result.denials).toMatchObject([{ by: "rule" }]);

  const own = served([{ shell: "touch one" }, { text: "Done." }], { onPermission: () => ({ decision: "deny" }) });
  expect((await own.say("Go.")).last.result.denials).toMatchObject([{ by: "handler" }]);
  expect([...made(t, "one"), ...made(own, "one")]).toEqual([false, false]);
});

test("of two open interrupts, one that is left unanswered is asked again", async () => {
  const t = served([{ shell: "touch one", calls: [{ write: { path: "two", content: "new\n" } }] }, { text: "Done." }]);
  let { interrupts } = await t.say("Go.");
  // On a busy machine, the second call may reach the gate after the run has ended.
  while (interrupts.length < 2) ({ interrupts } = await t.resume(dropped({ id: "none" })));
  const [shell, write] = ["bash", "edit"].map((tool) => interrupts.find(({ metadata }) => metadata.tool === tool));
  expect(write.metadata.diff).toContain("+new");
  expect((await t.resume(answer(write, YES))).interrupts).toMatchObject([{ id: shell.id }]);
  expect([(await t.resume(dropped(shell))).text, ...made(t, "one", "two")]).toEqual(["Done.", false, true]);
});

test("the AG-UI client answers a subagent's approval and a question", async () => {
  const t = served([
    { subagent: { prompt: "Help.", steps: [{ text: "Helping.", shell: "touch one" }, { text: "Helped." }] } },
    { question: { question: "Which?", options: ["Tea", "Coffee"] } },
    { reply: ({ toolResults }) => ({ text: `${toolResults.at(-1)} it is.` }) },
  ]);
  const agent = new HttpAgent({ url: (await t.listen()).url, headers: { user: "ann" } });
  agent.addMessage(message("Go."));
  await agent.runAgent();
  await agent.runAgent({ resume: [answer(agent.pendingInterrupts[0], YES)] });
  const [question] = agent.pendingInterrupts;
  expect(question).toMatchObject({ reason: "input_required", message: "Which?" });
  const wrong = { threadId: agent.threadId, resume: [answer(question, { answers: [] })] };
  expect((await refusalOf(t.post(wrong))).message).toContain("one answer for each question");
  await agent.runAgent({ resume: [answer(question, { answers: ["Tea"] })] });
  const said = agent.messages.filter(({ role, content }) => role === "assistant" && content);
  const { subagentRunId } = said[0];
  expect(said).toEqual([
    { id: expect.any(String), role: "assistant", content: "Helping.", subagentRunId: expect.any(String) },
    { id: expect.any(String), role: "assistant", content: "Helped.", subagentRunId },
    { id: expect.any(String), role: "assistant", content: "Tea it is." },
  ]);
  expect(made(t, "one")).toEqual([true]);
});

test("a new message, or DELETE, ends a turn that waits", async () => {
  const t = served([{ shell: "touch one" }, { shell: "touch two" }]);
  const first = await t.say("One.");
  const second = await t.say("No, two.", { resume: first.interrupts.map(dropped) });
  expect(second.of("TOOL_CALL_RESULT")).toMatchObject([{ toolCallId: first.interrupts[0].toolCallId }]);
  expect(second.interrupts).toMatchObject([{ message: "Run touch two" }]);
  await t.cancel(second.id);
  const late = await t.resume(answer(second.interrupts[0], YES));
  expect([late.last.outcome, ...made(t, "one", "two")]).toEqual([{ type: "cancelled" }, false, false]);
});

test("an answer after permissionMs is not used, and the client gets the rest of the turn", async () => {
  let hasEnded = false;
  const onEvent = ({ type }) => {
    hasEnded ||= type === "result";
  };
  const t = served([{ shell: "touch one" }, { text: "Could not." }], { timeouts: { permissionMs: 400 }, onEvent });
  const [asked] = (await t.say("Go.")).interrupts;
  expect(Date.parse(asked.expiresAt)).toBeLessThanOrEqual(Date.now() + 400);
  await until(() => hasEnded);
  const run = await t.resume(answer(asked, YES));
  expect([run.text, run.custom("warning")[0].message, ...made(t, "one")]).toEqual([
    "Could not.",
    expect.stringContaining("too late"),
    false,
  ]);
});

test("after a restart an old approval runs nothing, and the client can go on", async () => {
  const t = served([{ shell: "touch one" }, { text: "Hello again." }]);
  const first = message("Go.");
  const [asked] = (await readRun(t.post({ messages: [first] }))).interrupts;
  await t.restart();
  expect((await t.post({ messages: [first], resume: [answer(asked, YES)] })).status).toBe(409);
  expect((await readRun(t.post({ messages: [first], resume: [dropped(asked)] }))).last.outcome.type).toBe("cancelled");
  const run = await readRun(t.post({ messages: [first, message("Hello.")], resume: [dropped(asked)] }));
  expect([run.text, t.fake.prompts, ...made(t, "one")]).toEqual(["Hello again.", ["Go.", "Hello."], false]);
});

test("a secret is masked in what a client is asked", async () => {
  const secret = "made-up-value-0123456789";
  const t = served([{ shell: `touch ${secret}` }], { env: { SERVICE_API_KEY: secret } });
  const run = await t.say("Go.");
  expect([run.interrupts[0].message.startsWith("Run touch"), JSON.stringify(run.events).includes(secret)]).toEqual([
    true,
    false,
  ]);
});

test("a secret is masked in a question, and the agent gets the chosen option as it wrote it", async () => {
  const secret = "made-up-value-0123456789";
  const t = served(
    [
      { question: { question: `Keep ${secret}?`, options: [`Keep ${secret}`, "Drop it"] } },
      { reply: ({ toolResults }) => ({ text: `Whole: ${toolResults.at(-1) === `Keep ${secret}`}` }) },
    ],
    { env: { SERVICE_API_KEY: secret } },
  );
  const run = await t.say("Go.");
  const [asked] = run.interrupts;
  expect([asked.message, JSON.stringify(run.events).includes(secret)]).toEqual(["Keep [secret]?", false]);
  const [{ label }] = asked.metadata.questions[0].options;
  expect((await t.resume(answer(asked, { answers: [label] }))).text).toBe("Whole: true");
});
