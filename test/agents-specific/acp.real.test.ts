import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { ask, capabilities, listModels } from "../../src/index.ts";
import { collect, failureOf, realAgent, scratch, writeFiles } from "../support/bench.ts";
import { png } from "../support/images.ts";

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

/** `opencode acp`, for which reins has no profile, on the scripted model that another agent's set-up opens. */
function openCode() {
  return realAgent("claude", ({ env: { PATH, HOME, ANTHROPIC_BASE_URL } }) => {
    const model = {
      cost: { input: 1, output: 10, cache_read: 0.1 },
      limit: { context: 100_000, output: 4000 },
      modalities: { input: ["text", "image"], output: ["text"] },
    };
    const options = { baseURL: `${ANTHROPIC_BASE_URL}/v1`, apiKey: "scripted" };
    const config = {
      model: "mock/one",
      enabled_providers: ["mock"],
      provider: { mock: { npm: "@ai-sdk/openai-compatible", options, models: { one: model, two: model } } },
      permission: { bash: "ask", reins_asked: "ask" },
      command: { greet: { template: "prompt-of-the-command" } },
      agent: { title: { disable: true } },
    };
    const offline = {
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_MODELS_PATH: join(scratch({ none: {} }), "none"),
      npm_config_offline: "true",
    };
    const env = { PATH, HOME, ...offline, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
    return { agent: "acp", binary: "opencode", args: ["acp"], inheritEnv: false, env };
  });
}

const shell = (command) => ({ tool: { name: "bash", input: { command, description: "A command" } } });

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
  expect((await t.attempt(session, [{ error: { status: 401 } }])).error.code).toBe("auth");
  showed(true, "model", "setModel", "cost", "contextUsage", "expand", "nativeModes");
  showed(false, "steer");
});

const TICKET = { name: "ticket", description: "Reads a ticket", input: {}, run: ({ id }) => `title-of-${id}` };
const call = (name, input = {}) => ({ tool: { name, input } });
const PICTURED = [
  { type: "text", text: "Judge." },
  { type: "image", data: png(100) },
];

test("carries tools, MCP servers, images and checked output, in a new session and a resumed one", async () => {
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
  expect(replayed).toEqual({ ...result, durationMs: replayed.durationMs });

  await t.turn(await t.start({ ...options, resume: first.id }), [call("reins_ticket", { id: 14 }), DONE]);
  expect(t.modelSaw("title-of-14")).toBe(true);
  showed(true, "tools", "mcpServers", "images", "output", "cassettes");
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

test("resumes, continues and forks", async () => {
  const t = await openCode();
  const first = await t.start();
  await t.turn(first, [{ text: "Noted." }], "The word is medlar.");
  await first.close();
  for (const options of [{ continueLast: true }, { resume: first.id }, { resume: first.id, fork: true }]) {
    const session = await t.start(options);
    expect((await t.turn(session, [DONE])).result.messages).toEqual(["Done."]);
    expect([session.id === first.id, t.lastRequest().raw.includes("medlar")]).toEqual([!options.fork, true]);
    await session.close();
  }
  showed(true, "resume", "continueLast", "fork");
});

test("refuses what it cannot guarantee", async () => {
  const t = await openCode();
  const refused = [
    ...["read-only", "ask", "edit"].map((mode) => ({ permissions: { mode } })),
    ...[{ deny: ["bash"] }, { only: [] }, { writePaths: ["docs"] }].map((list) => ({
      permissions: { mode: "allow-all", ...list },
    })),
    { trustProject: false },
    { hooks: { beforeTool() {} } },
    { systemPrompt: "Be brief." },
    { appendSystemPrompt: "Be brief." },
    { budget: { maxTotalTokens: 1000 } },
  ];
  for (const options of refused) expect((await failureOf(t.start(options))).code).toBe("unsupported");
  expect((await failureOf(t.start({ binary: undefined }))).code).toBe("invalid_options");
  showed(false, "gate", "untrustedProject", "systemPrompt", "appendSystemPrompt", "caps");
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
