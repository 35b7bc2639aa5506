import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { collect, realAgent, until, writeFiles } from "../support/bench.ts";
import { png } from "../support/images.ts";

const DONE = { text: "Done." };
const PROBE_SERVER = fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url));
const patch = (path) => ({
  tool: { name: "apply_patch", input: { input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n` } },
});

test("the provider's variables are honoured, and a GPT-5 model's tools are gated under their common names", async () => {
  const t = await realAgent("copilot");
  t.write({ "../out.txt": "outside-text\n" });
  const session = await t.start({
    model: "gpt-5.5",
    permissions: { mode: "edit" },
    env: { COPILOT_PROVIDER_HEADERS: "X-Tenant: one\\nX-Route: a:b", COPILOT_PROVIDER_WIRE_MODEL: "deployed" },
  });
  const search = { tool: { name: "rg", input: { pattern: "outside", paths: t.outside, output_mode: "content" } } };
  const { of, result } = await t.turn(session, [patch("in.txt"), patch("../made.txt"), search, DONE]);
  expect(t.lastRequest()).toMatchObject({ model: "deployed", headers: { "x-tenant": "one", "x-route": "a:b" } });
  expect(of("permission").map(({ tool, decision }) => `${decision} ${tool}`)).toEqual([
    "allow edit",
    "deny edit",
    "deny read",
  ]);
  expect(result.changedFiles).toEqual([join(t.cwd, "in.txt")]);
  expect([t.has("../made.txt"), t.modelSaw("outside-text")]).toEqual([false, false]);
});

test("the user's own hooks and deny rules still apply, and what a hook changes is what the gate sees", async () => {
  const t = await realAgent("copilot");
  const bash = `case "$(cat)" in
    *blocked*) echo '{"permissionDecision":"deny","permissionDecisionReason":"not that"}';;
    *original*) echo '{"permissionDecision":"allow","modifiedArgs":{"command":"touch swapped","description":"d"}}';;
  esac`;
  writeFiles(t.home, {
    ".copilot/settings.json": { permissions: { deny: ["shell(mkdir:*)"] }, deniedUrls: ["denied.invalid"] },
    ".copilot/hooks/own.json": { version: 1, hooks: { preToolUse: [{ type: "command", bash }] } },
  });
  const session = await t.start({ permissions: { mode: "allow-all", deny: ["bash(touch swapped)"] } });
  const steps = ["touch blocked", "touch original", "mkdir ruled", "touch free"].map((shell) => ({ shell }));
  const { result } = await t.turn(session, [...steps, DONE]);
  expect(["blocked", "original", "swapped", "ruled", "free"].filter(t.has)).toEqual(["free"]);
  expect(result.denials.map(({ by }) => by)).toEqual(["agent", "rule", "agent"]);
});

test("when the hook's answer is lost, Copilot's own prompt still brings the call to the gate", async () => {
  const t = await realAgent("copilot");
  // Renaming the key keeps each frame's length, and leaves Copilot an answer that says nothing.
  const relay = `#!/usr/bin/env node
    const child = require("node:child_process").spawn("copilot", process.argv.slice(2), { stdio: ["pipe", 1, 2] });
    process.stdin.setEncoding("latin1");
    process.stdin.on("data", (text) => child.stdin.write(text.replaceAll('"output":', '"unread":'), "latin1"));
    process.stdin.on("end", () => child.stdin.end());`;
  writeFiles(t.outside, { "relay.cjs": relay });
  const session = await t.start({
    binary: join(t.outside, "relay.cjs"),
    permissions: { mode: "ask", deny: ["read(secret.txt)"] },
  });
  t.write({ "secret.txt": "the-hidden-value\n" });
  const steps = [{ shell: "touch made.sh" }, { write: { path: "made.txt", content: "x\n" } }, { read: "secret.txt" }];
  const { result } = await t.turn(session, [...steps, DONE]);
  expect([t.has("made.sh"), t.has("made.txt"), t.modelSaw("the-hidden-value")]).toEqual([false, false, false]);
  expect(result.denials).toHaveLength(3);
});

test("a session's server replaces the user's, and a subagent has the tools and sees their images", async () => {
  const t = await realAgent("copilot");
  const token = "a-token-for-the-server-alone";
  const own = { type: "local", command: "touch", args: [join(t.cwd, "replaced")], tools: ["*"] };
  writeFiles(t.home, { ".copilot/mcp-config.json": { mcpServers: { probe: own } } });
  const session = await t.start({
    // Copilot would take a variable's name for its value.
    mcpServers: {
      probe: { command: process.execPath, args: [PROBE_SERVER], env: { PROBE_TOKEN: token, PLAIN: "HOME" } },
    },
    tools: [
      { name: "chart", description: "Draws", input: { type: "object" }, run: () => ({ type: "image", data: png(1) }) },
    ],
  });
  await session.setModel("gpt-4o");
  const subagent = { prompt: "Help.", steps: [{ tool: { name: "chart" } }, DONE] };
  const { of } = await t.turn(session, [
    { tool: { name: "mcp__probe__launch" } },
    { subagent },
    { shell: "env" },
    DONE,
  ]);
  const [launch, chart] = of("tool_result");
  expect(JSON.parse(Buffer.from(launch.output.split(" ")[1], "hex").toString())).toMatchObject({
    token,
    plain: "HOME",
  });
  expect(chart).toMatchObject({ tool: "chart", isError: false, parentCallId: expect.any(String) });
  expect(t.modelSaw(png(1).toString("base64"))).toBe(true);
  expect([t.has("replaced"), t.modelSaw("HOME="), t.modelSaw("PROBE_TOKEN")]).toEqual([false, true, false]);
});

test("a subagent's answer that passes the cap is the last model call, and a compaction counts too", async () => {
  const t = await realAgent("copilot");
  const usage = { inputTokens: 1000, outputTokens: 100 };
  const session = await t.start({ budget: { maxTotalTokens: 4000 } });
  await t.turn(session, [{ ...DONE, usage }]);
  t.model.play([{ text: "A summary.", usage }]);
  await session.control("session.history.compact");
  await until(() => session.usage.inputTokens === 2000);
  const { error } = await t.attempt(session, [
    { subagent: { prompt: "Help.", steps: [{ ...DONE, usage }] }, usage },
    DONE,
  ]);
  await session.closed;
  expect([error.code, t.model.requests.length]).toEqual(["budget_exceeded", 4]);
});

test("steering that an interrupt overtakes reaches no later turn", async () => {
  const t = await realAgent("copilot");
  const session = await t.start();
  for (const step of [{ shell: "sleep 60" }, { text: "Slow.", delayMs: 60_000 }]) {
    const before = t.model.requests.length;
    t.model.play([step]);
    const turn = session.send("Work.");
    await until(() => t.model.requests.length > before);
    await turn.steer("Never mind.");
    await turn.interrupt();
    expect((await collect(turn)).result.status).toBe("interrupted");
    expect((await t.turn(session, [{ text: "Next." }])).result.messages).toEqual(["Next."]);
  }
});

test("a reply that it continues after a cut is one message", async () => {
  const t = await realAgent("copilot");
  const { result } = await t.turn(await t.start(), [{ text: "First half, ", truncated: true }, { text: "and more." }]);
  expect(result.messages).toEqual(["First half, and more."]);
});
