import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { ask, capabilities, listModels, listSessions, readSession } from "../../src/index.ts";
import { collect, failureOf, realAgent, writeFiles } from "../support/bench.ts";
import { png } from "../support/images.ts";
import { FULL } from "../support/matrix.ts";
import { openCodeOverAcp, shell } from "../support/opencode-acp.mjs";

const DONE = { text: "Done." };
const PROBE = fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url));
const SPENT = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100, reasoningTokens: 30 };
const table = await capabilities("acp");
const shown = new Set();

function showed(supported, ...names) {
  for (const name of names) {
    expect([name, table[name].supported]).toEqual([name, supported]);
    shown.add(name);
  }
}

const openCode = () => realAgent("claude", openCodeOverAcp);

test("runs turns, tools and controls on an agent with no profile", async () => {
  const t = await openCode();
  const session = await t.start({ model: "mock/two" });
  const first = await t.turn(session, [{ thinking: "Let me think.", text: "Hello there.", usage: SPENT }], "/greet");
  expect(first.of("thinking")).toMatchObject([{ text: "Let me think." }]);
  expect(first.of("text_delta").length).toBeGreaterThan(0);
  showed(true, "deltas", "literalPrompts");
  expect(first.result).toMatchObject({ agent: "acp", model: "mock/two", messages: ["Hello there."], usage: SPENT });
  expect(first.result.usage).toMatchObject({ costUsd: expect.closeTo(0.00164, 9), costSource: "reported" });
  expect([t.lastRequest().model, t.modelSaw("/greet"), t.modelSaw("prompt-of-the-command")]).toEqual([
    "two",
    true,
    false,
  ]);
  expect(await session.contextUsage()).toMatchObject({ usedTokens: 1000, maxTokens: 100_000 });

  await session.setModel("mock/one");
  const second = await t.turn(session, [{ ...DONE, usage: SPENT }], "/greet", { expand: true });
  expect([t.lastRequest().model, t.modelSaw("prompt-of-the-command")]).toEqual(["one", true]);
  expect(second.result.usage.costUsd).toBeCloseTo(0.00164, 9);
  expect((await failureOf(session.setModel("mock/none"))).code).toBe("model_not_found");

  const write = (name) => ({ tool: { name: "write", input: { filePath: join(t.cwd, name), content: "x\n" } } });
  const tools = await t.turn(session, [shell("echo printed"), write("made.txt"), DONE]);
  expect(tools.of("tool_call")).toMatchObject([{ tool: "bash", input: { command: "echo printed" } }, { tool: "edit" }]);
  expect(tools.of("tool_result")[0]).toMatchObject({ output: "printed\n", isError: false });
  expect(tools.result.changedFiles).toEqual([join(t.cwd, "made.txt")]);

  t.model.play([shell("echo one; until test -e seen; do sleep 0.1; done; echo two; exit 3"), DONE]);
  const live = await collect(session.send("Print."), ({ type }) => type === "tool_output" && t.write({ seen: "" }));
  expect(live.of("tool_output").reduce((all, { text }) => all + text, "")).toMatch(/^one\n(two\n)?$/);
  expect(live.of("tool_result")).toMatchObject([{ exitCode: 3 }]);
  showed(true, "liveOutput");

  await session.setMode({ native: "plan" });
  await t.turn(session, [write("planned.txt"), DONE]);
  expect(t.has("planned.txt")).toBe(false);
  expect((await failureOf(session.setMode({ native: "none" }))).code).toBe("invalid_options");
  expect((await failureOf(session.setMode("read-only"))).code).toBe("unsupported");

  t.model.play([{ text: "Half an answer", fault: "hang" }]);
  const turn = session.send("Go on.");
  expect((await failureOf(turn.steer("Faster."))).code).toBe("unsupported");
  const stopped = await collect(turn, ({ type }) => type === "text_delta" && turn.interrupt());
  expect(stopped.result.status).toBe("interrupted");
  const full = await t.attempt(session, [{ contextFull: true }]);
  expect(full.error).toMatchObject({ code: "context_full", retryable: false });
  expect((await t.attempt(session, [{ error: { status: 401 } }])).error.code).toBe("auth");
  showed(true, "model", "setModel", "cost", "contextUsage", "expand", "nativeModes");
  showed(false, "steer");
});

// OpenCode sends no plan over ACP (seen in 1.19.5), and Copilot CLI only an empty one (seen in 1.0.102).
// So its frame is followed by a copy with entries, as the protocol spells them.
test("reports the plans that an agent sends", async () => {
  const t = await realAgent("copilot", (options) => ({ ...options, agent: "acp", args: ["--acp"], model: undefined }));
  const entries = JSON.stringify([{ content: "Fix", priority: "high", status: "in_progress" }]);
  writeFiles(t.outside, {
    "fill.mjs": `import { createInterface } from "node:readline";
for await (const line of createInterface(process.stdin))
  for (const one of new Set([line, line.replace('"entries":[]', '"entries":${entries}')])) console.log(one);`,
    filled: `#!/bin/sh\ncopilot "$@" | node '${t.outside}/fill.mjs'\n`,
  });
  const plan = [{ text: "Fix", status: "in_progress" }];
  const session = await t.start({ binary: join(t.outside, "filled") });
  const { of } = await t.turn(session, [{ plan }, { shell: "exit 3" }, DONE]);
  expect([of("plan").map(({ items }) => items), of("tool_result")[1].exitCode]).toEqual([[[], plan], 3]);
  showed(true, "plans");
});

const callIds = [];
const TICKET = {
  name: "ticket",
  description: "Reads a ticket",
  input: {},
  run: ({ id }, { callId }) => callIds.push(callId) && `title-of-${id}`,
};
const call = (name, input = {}) => ({ tool: { name, input } });
const PICTURED = [
  { type: "text", text: "Judge." },
  { type: "image", data: png(100) },
];

test("carries tools, MCP servers, images and checked output, in a new session, a resumed one and a fork", async () => {
  const t = await openCode();
  const plain = "$HOME {env:HOME}";
  const options = {
    tools: [TICKET, { ...TICKET, name: "asked" }],
    mcpServers: { local: { command: process.execPath, args: [PROBE, plain], env: { PLAIN: plain } } },
    permissions: { mode: "native" },
  };
  const record = join(t.outside, "turn.jsonl");
  const first = await t.start({ ...options, record });
  const steps = [
    call("reins_ticket", { id: 12 }),
    call("local_launch"),
    call("reins_asked", { id: 13 }),
    { text: "Fine." },
    { text: "[7]" },
  ];
  const { of, result } = await t.turn(first, steps, PICTURED, { output: { type: "array" } });
  expect(of("tool_call")[0]).toMatchObject({ tool: "ticket", input: { id: 12 }, inProcess: true });
  expect(callIds).toEqual(of("tool_call").flatMap(({ inProcess, callId }) => (inProcess ? callId : [])));
  expect(of("permission")).toMatchObject([{ tool: "asked", decision: "allow" }]);
  expect(of("tool_result")[2]).toMatchObject({ tool: "asked", output: "title-of-13" });
  const launched = Buffer.from(/launched (\w+)/.exec(of("tool_result")[1].output)[1], "hex").toString();
  expect(JSON.parse(launched)).toEqual({ args: [plain], cwd: t.cwd, plain });
  expect([result.output, t.modelSaw("title-of-12"), t.modelSaw(png(100).toString("base64"))]).toEqual([
    [7],
    true,
    true,
  ]);
  await first.close();
  const replayed = await ask(PICTURED, { ...options, agent: "acp", replay: record, output: { type: "array" } });
  expect(replayed).toEqual({ ...result, durationMs: replayed.durationMs, turnId: replayed.turnId });

  for (const way of [
    { continueLast: true },
    { resume: first.id, fork: true },
    ...(FULL ? [{ resume: first.id }] : []),
  ]) {
    const session = await t.start({ ...options, ...way });
    const again = await t.turn(session, [call("reins_ticket", { id: 14 }), DONE]);
    expect([again.result.messages, again.of("tool_result")[0].output]).toEqual([["Done."], "title-of-14"]);
    expect([session.id === first.id, t.lastRequest().raw.includes("title-of-12")]).toEqual([!way.fork, true]);
    await session.close();
  }
  showed(true, "resume", "continueLast", "fork");
  showed(true, "tools", "mcpServers", "images", "output", "cassettes");
});

test("lists and reads a session with no model call, and refuses to fork at a turn", async () => {
  const t = await openCode();
  const session = await t.start();
  await t.turn(session, [shell("echo printed"), { text: "First." }], "/one");
  await t.turn(session, [{ text: "Second." }], "Two.");
  await session.close();
  const entries = await listSessions(t.options());
  expect(entries).toMatchObject([{ agent: "acp", id: session.id, cwd: t.cwd }]);
  const { turns } = await readSession(entries[0]);
  expect(turns).toMatchObject([
    {
      prompt: "/one",
      events: [{}, { input: { command: "echo printed" } }, { output: "printed\n" }, { text: "First." }],
    },
    { prompt: "Two.", events: [{ type: "user_message" }, { text: "Second." }] },
  ]);
  expect((await failureOf(readSession({ agent: "acp", id: "ses_none" }, t.options()))).code).toBe("session_not_found");
  expect((await failureOf(t.start({ resume: session.id, forkAt: 1 }))).code).toBe("unsupported");
  expect(t.model.requests.length).toBe(3);
  showed(true, "listSessions", "readSession");
  showed(false, "forkAt");
});

test("refuses HTTP servers and images where the agent's greeting leaves them out", async () => {
  const t = await openCode();
  const edit = `line.replace(/"(http|image)":true/g, '"$1":false')`;
  writeFiles(t.outside, {
    "edit.mjs": `import { createInterface } from "node:readline";\nfor await (const line of createInterface(process.stdin)) console.log(${edit});\n`,
    modest: `#!/bin/sh\nopencode "$@" | node '${t.outside}/edit.mjs'\n`,
  });
  const binary = join(t.outside, "modest");
  expect(await failureOf(t.start({ binary, tools: [TICKET] }))).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("no HTTP MCP servers"),
  });
  const { error } = await t.attempt(await t.start({ binary }), [DONE], PICTURED);
  expect([error.code, t.model.requests]).toEqual(["unsupported", []]);
});

test("lists models, and names a session that does not exist", async () => {
  const t = await openCode();
  expect((await listModels(t.options())).map(({ id }) => id)).toEqual(["mock/one", "mock/two"]);
  expect((await failureOf(t.start({ resume: "ses_unknown" }))).code).toBe("session_not_found");
  showed(true, "listModels");
});

test("refuses what it cannot guarantee", async () => {
  const t = await openCode();
  const refused = [
    ...["read-only", "ask", "edit"].map((mode) => ({ permissions: { mode } })),
    ...[{ deny: ["bash"] }, { only: [] }, { writePaths: ["docs"] }].map((list) => ({
      permissions: { mode: "allow-all", ...list },
    })),
    { trustProject: false },
    { sandbox: true, trustProject: true },
    { hooks: { beforeTool() {} } },
    { systemPrompt: "Be brief." },
    { appendSystemPrompt: "Be brief." },
    { budget: { maxTotalTokens: 1000 } },
  ];
  for (const options of refused) expect((await failureOf(t.start(options))).code).toBe("unsupported");
  expect((await failureOf(t.start({ binary: undefined }))).code).toBe("invalid_options");
  showed(false, "gate", "untrustedProject", "sandbox", "systemPrompt", "appendSystemPrompt", "caps");
});

test("with bestEffort it warns, and decides the calls that the agent asks about", async () => {
  const t = await openCode();
  let answer = { decision: "deny", reason: "not-on-a-friday" };
  const session = await t.start({
    permissions: { mode: "ask", bestEffort: true },
    trustProject: false,
    effort: "low",
    thinking: true,
    onQuestion: () => undefined,
    onElicitation: () => ({ action: "decline" }),
    dialogKinds: ["any"],
    onDialog: () => ({ action: "cancel" }),
    onPermission: () => answer,
  });
  const { result } = await t.attempt(session, [shell("touch denied"), DONE]);
  for (const words of [
    "cannot be enforced",
    "checkout",
    "effort",
    "reasoning",
    "questions",
    "elicitations",
    "dialogs",
  ]) {
    expect(result.warnings.join()).toContain(words);
  }
  answer = { decision: "allow", input: { command: "touch rewritten" } };
  const rewritten = await t.attempt(session, [shell("touch original"), DONE]);
  expect(rewritten.result.denials[0].reason).toContain("carries no input");
  answer = { decision: "allow" };
  const retried = await t.turn(session, [{ error: { status: 500 }, times: 1 }, shell("touch allowed"), DONE]);
  expect(["denied", "original", "rewritten", "allowed"].filter(t.has)).toEqual(["allowed"]);
  expect([t.modelSaw("not-on-a-friday"), retried.of("retry")]).toEqual([false, []]);

  const task = { description: "Side job", prompt: "Do the side job.", subagent_type: "general" };
  const inside = {
    tool: { name: "write", input: { filePath: join(t.cwd, "by-subagent"), content: "x\n" } },
    usage: SPENT,
  };
  const parent = await t.turn(session, [{ tool: { name: "task", input: task } }, inside, DONE, DONE]);
  expect([t.has("by-subagent"), parent.of("tool_call").length]).toEqual([true, 1]);
  expect(parent.result.usage.inputTokens).toBeLessThan(SPENT.inputTokens);
  showed(false, "effort", "thinking", "questions", "elicitations", "dialogs", "denialReason", "rewriteInput");
  showed(false, "retryEvents", "subagents", "subagentUsage");
});

test("every capability, and every gap, was shown by a test that passed", () => {
  expect([...shown].sort()).toEqual(Object.keys(table).sort());
});
