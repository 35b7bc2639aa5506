import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { failureOf, realAgent, writeFiles } from "../support/bench.ts";

const DONE = { text: "Done." };
const CODE_MODE = "gpt-6.3-astra";

test("calls inside a code-mode script, and in that model's subagents, pass the gate", async () => {
  const t = await realAgent("codex");
  const session = await t.start({ model: CODE_MODE, permissions: { mode: "edit" } });
  const subagent = { prompt: "Do the side job.", steps: [{ shell: "touch by-subagent" }, DONE] };
  const { result, of } = await t.turn(session, [
    { write: { path: "a.txt", content: "x\n" } },
    { shell: "touch made" },
    { subagent },
    DONE,
  ]);
  expect(t.model.requests[0].tools).toContain("exec");
  expect(["a.txt", "made", "by-subagent"].filter(t.has)).toEqual(["a.txt"]);
  expect(result).toMatchObject({
    changedFiles: [join(t.cwd, "a.txt")],
    denials: [{ tool: "bash" }, { tool: "bash" }],
    usage: { inputTokens: 600 },
  });
  expect(of("tool_call").at(-1).parentCallId ?? of("tool_call").at(-2).parentCallId).toBeTypeOf("string");
});

test("the user's allow rules do not beat the gate, their forbidden rules hold, and their config is not written", async () => {
  const t = await realAgent("codex");
  const rule = (word, decision) => `prefix_rule(pattern = ["${word}"], decision = "${decision}")\n`;
  writeFiles(t.home, { ".codex/rules/default.rules": rule("touch", "allow") + rule("mkdir", "forbidden") });
  const config = join(t.home, ".codex", "config.toml");
  const before = readFileSync(config, "utf8");
  const { of } = await t.turn(await t.start({ permissions: { allow: ["bash(mkdir *)"] } }), [
    { shell: "touch made" },
    { shell: "mkdir folder" },
    DONE,
  ]);
  expect(["made", "folder"].filter(t.has)).toEqual([]);
  expect(of("tool_result").map(({ isError }) => isError)).toEqual([true, true]);
  expect(readFileSync(config, "utf8")).toBe(before);
});

test("hosted web search, which the gate cannot see, is on only while the policy allows all of it", async () => {
  const t = await realAgent("codex");
  const session = await t.start();
  const offered = [];
  for (const mode of ["ask", "allow-all", "read-only"]) {
    await session.setMode(mode);
    await t.turn(session, [DONE]);
    offered.push(t.lastRequest().tools.includes("web_search"));
  }
  expect(offered).toEqual([false, true, false]);
});

test("a resume in the mode native does not inherit the lifted sandbox of an earlier turn", async () => {
  const t = await realAgent("codex");
  const first = await t.start();
  await t.turn(first, [DONE]);
  await first.close();
  await t.turn(await t.start({ resume: first.id, permissions: { mode: "native" } }), [{ shell: "touch made" }, DONE]);
  expect(t.has("made")).toBe(false);
});

test("a key that Codex does not know stops it only when it is the session's own", async () => {
  const t = await realAgent("codex");
  appendFileSync(join(t.home, ".codex", "config.toml"), "[retired_table]\nold_key = 1\n");
  expect((await t.turn(await t.start(), [DONE])).result.text).toBe("Done.");
  const refused = await failureOf(t.start({ native: { config: { "features.renamed_away": false } } }));
  expect(refused).toMatchObject({ code: "start_failed", message: expect.stringContaining("features.renamed_away") });
});

test("a gate whose connection is cut ends the session, which no reason for a denial does", async () => {
  const t = await realAgent("codex");
  let socket;
  const watch = (started) => {
    if (started.request.url === "/") socket = started.socket;
  };
  subscribe("http.server.request.start", watch);
  onTestFinished(() => unsubscribe("http.server.request.start", watch));
  const reasons = [" ", "No 🌍".slice(0, -1)];
  const onPermission = () => {
    if (reasons.length > 0) return { decision: "deny", reason: reasons.pop() };
    socket.destroy();
    return { decision: "allow" };
  };
  const session = await t.start({ permissions: { mode: "ask" }, onPermission });
  await t.turn(session, [{ shell: "touch made", times: 2 }, DONE]);
  const { error } = await t.attempt(session, [{ shell: "touch made" }, DONE]);
  await session.closed;
  expect(error).toMatchObject({ code: "agent_crashed", message: expect.stringContaining("could not reach the gate") });
  expect(t.has("made")).toBe(false);
});

test("a deny rule holds for an MCP server whose name Codex respells, and one that fails to start is reported", async () => {
  const t = await realAgent("codex");
  const probe = {
    command: process.execPath,
    args: [fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url))],
  };
  const native = { config: { "mcp_servers.my-probe": probe, "mcp_servers.broken": { command: "false" } } };
  const session = await t.start({ native, permissions: { mode: "allow-all", deny: ["mcp__my-probe__mark"] } });
  const call = (name, input) => ({ tool: { name: `mcp__my_probe__${name}`, input } });
  const { result } = await t.turn(session, [
    call("echo", { text: "reachable" }),
    call("mark", { path: join(t.cwd, "marked") }),
    DONE,
  ]);
  expect([t.modelSaw("echo: reachable"), t.has("marked")]).toEqual([true, false]);
  expect(result.warnings).toEqual([expect.stringContaining('"broken" failed')]);
});

test("a schema goes to the provider only if strict decoding takes it, and in-process tools work in code mode", async () => {
  const t = await realAgent("codex");
  const tools = [{ name: "ticket", description: "Reads a ticket", input: {}, run: () => "the-ticket" }];
  const session = await t.start({ model: CODE_MODE, tools });
  const open = { type: "object", properties: { ok: { type: "boolean" } } };
  const closed = { ...open, required: ["ok"], additionalProperties: false };
  const answer = { text: '{"ok":true}' };
  await t.turn(session, [{ tool: { name: "ticket" } }, answer], "Go on.", { output: closed });
  expect(t.lastRequest().body.text.format).toMatchObject({ strict: true, schema: closed });
  expect(t.lastRequest().toolResults.at(-1)).toContain("the-ticket");
  await t.turn(session, [answer], "Go on.", { output: open });
  expect(t.lastRequest().body.text?.format).toBeUndefined();
});

test("a cap is refused where the price or the usage is unknown, unless the caller gives the price", async () => {
  const t = await realAgent("codex");
  const budget = { maxCostUsd: 1 };
  const session = await t.start({ budget });
  expect((await failureOf(session.setModel("unheard-of"))).code).toBe("unsupported");
  const free = { inputTokens: 0, outputTokens: 0 };
  const calls = Array.from({ length: 20 }, () => ({ tool: { name: "list_mcp_resources" } }));
  const { error } = await t.attempt(session, [{ calls, usage: free, times: "forever" }]);
  expect(error).toMatchObject({ code: "unsupported", message: expect.stringContaining("reports no usage") });
  await session.closed;

  const prices = { "unheard-of": { inputUsdPerMillion: 10, outputUsdPerMillion: 100 } };
  const { result } = await t.turn(await t.start({ model: "unheard-of", budget, prices }), [DONE]);
  expect(result.usage).toMatchObject({ costUsd: 0.002, costSource: "estimated" });
});

test("a slow MCP server is waited for, and one is never merged with the user's of the same name", async () => {
  const t = await realAgent("codex");
  appendFileSync(
    join(t.home, ".codex/config.toml"),
    '[mcp_servers.taken]\ncommand = "true"\nenv = { KEY = "users-own-key" }\n',
  );
  const probe = fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url));
  const slow = { command: "sh", args: ["-c", 'sleep 2; exec "$@"', "sh", process.execPath, probe] };
  expect((await failureOf(t.start({ mcpServers: { taken: slow } }))).code).toBe("unsupported");
  const frames = [];
  const session = await t.start({ mcpServers: { slow }, onFrame: (text) => frames.push(text) });
  const { of } = await t.turn(session, [{ tool: { name: "mcp__slow__echo", input: { text: "hi" } } }, DONE]);
  expect(of("tool_result")).toMatchObject([{ output: "echo: hi" }]);
  expect(frames.join()).not.toContain("users-own-key");
});

test("in plan mode, the plan is the answer", async () => {
  const t = await realAgent("codex");
  const session = await t.start();
  await session.setMode({ native: "plan" });
  const { result } = await t.turn(session, [{ text: "<proposed_plan>\n1. Do it\n</proposed_plan>" }]);
  expect(result.text.trim()).toBe("1. Do it");
});

test("a missing login is a warning", async () => {
  const t = await realAgent("codex");
  const warnings = [];
  const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
  await t.start({ configDir: t.outside, onEvent });
  expect(warnings).toContainEqual(expect.stringContaining("codex login"));
});
