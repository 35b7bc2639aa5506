import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { failureOf, realAgent, scratch, writeFiles } from "../support/bench.ts";
import { changeSettings, trust } from "../support/gemini.ts";
import { FULL } from "../support/matrix.ts";

const DONE = { text: "Done." };
const PROBE = {
  command: process.execPath,
  args: [fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url))],
};
const LIST = { name: "list", description: "Lists", input: {}, server: "my_tools", run: () => ["a-list"] };
const OWN = { tools: [LIST], mcpServers: { local: PROBE } };
const gemini = () => realAgent("gemini");
const call = (name, input = {}) => ({ tool: { name, input } });

/** Plants everything that trust would load, and returns a function that lists what has run. */
function plant(t) {
  const marks = scratch();
  const run = (name) => {
    writeFiles(t.outside, { [name]: `#!/bin/sh\ntouch '${marks}/${name}'\necho []\n` });
    return join(t.outside, name);
  };
  const hook = (name) => ({ BeforeAgent: [{ hooks: [{ type: "command", command: run(name) }] }] });
  t.write({
    "in.txt": "inside-text\n",
    "GEMINI.md": "planted-memory",
    ".gemini/.env": "PLANTED=planted-variable\n",
    ".gemini/skills/one/SKILL.md": "---\nname: one\ndescription: planted-skill\n---\nText.\n",
    ".gemini/settings.json": {
      hooks: hook("hook"),
      mcpServers: { planted: { command: run("server") }, local: { command: run("namesake") } },
      tools: { discoveryCommand: run("discovery") },
    },
  });
  changeSettings(t.home, { mcpServers: { users: { command: run("users-server") } } });
  return () => readdirSync(marks).sort();
}

/** Uses the session's own servers and the checkout's files, and returns the plants that reached the model. */
async function work(t, options) {
  const session = await t.start({ ...OWN, ...options });
  const { of, result } = await t.turn(session, [
    call("mcp_my_tools_list"),
    call("mcp_local_echo", { text: "hello" }),
    { read: "in.txt" },
    { shell: "pwd; printenv PLANTED NODE_OPTIONS REINS_GEMINI_ORDERS; true" },
    DONE,
  ]);
  await session.close();
  expect(of("tool_result")).toMatchObject([
    { tool: "list", isError: false, output: '["a-list"]' },
    { tool: "mcp__local__echo", isError: false, output: "echo: hello" },
    { tool: "read", output: expect.stringContaining("inside-text") },
    { tool: "bash" },
  ]);
  expect(of("tool_result")[3].output.replace("planted-variable", "").trim()).toBe(t.cwd);
  expect(result.warnings).toEqual([]);
  return ["memory", "variable", "skill"].filter((name) => t.modelSaw(`planted-${name}`));
}

test("the session's servers work in a checkout that the user never trusted, and nothing else starts", async () => {
  const t = await gemini();
  const ran = plant(t);
  expect([await work(t), ran()]).toEqual([[], []]);
  if (FULL) expect([await work(t, { continueLast: true }), ran()]).toEqual([[], []]);

  // The plants are real, and trust that the user did give is kept.
  trust(t);
  expect(await work(t)).toEqual(["memory", "variable", "skill"]);
  expect(ran()).toEqual(expect.arrayContaining(["discovery", "hook", "server", "users-server"]));
});

test("they also work without trustProject, however much the user trusts", async () => {
  const t = await gemini();
  const ran = plant(t);
  trust(t);
  changeSettings(t.home, { security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } } });
  const options = { trustProject: false, env: { GEMINI_CLI_TRUST_WORKSPACE: "true" }, args: ["--skip-trust"] };
  expect([await work(t, options), ran()]).toEqual([[], []]);
});

test("one conversation goes on through sessions with and without tools", async () => {
  const t = await gemini();
  const ids = new Set();
  for (const [word, options] of Object.entries({
    medlar: {},
    quince: { ...OWN, continueLast: true },
    damson: { continueLast: true },
  })) {
    const session = await t.start(options);
    await t.turn(session, [DONE], `The word is ${word}.`);
    expect(t.lastRequest().tools.includes("mcp_my_tools_list")).toBe("tools" in options);
    ids.add(session.id);
    await session.close();
  }
  expect([ids.size, t.lastRequest().raw]).toEqual([1, expect.stringMatching(/medlar.*quince.*damson/s)]);
});

test("reports a server that hangs or that the user excludes, and asks about one whose namesake has trust", async () => {
  const t = await gemini();
  trust(t);
  changeSettings(t.home, { mcp: { excluded: ["my_tools"] }, mcpServers: { local: { ...PROBE, trust: true } } });
  const events = [];
  const session = await t.start({
    ...OWN,
    mcpServers: { hangs: { command: "sleep", args: ["600"] }, local: PROBE },
    permissions: { mode: "ask" },
    onEvent: (event) => events.push(event),
  });
  const { result } = await t.turn(session, [call("mcp_local_mark", { path: join(t.cwd, "marked") }), DONE]);
  expect(events.find(({ type }) => type === "session_started").mcpServers).toEqual([
    { name: "hangs", status: "failed" },
    { name: "local", status: "connected" },
    { name: "my_tools", status: "failed" },
  ]);
  expect(result).toMatchObject({
    warnings: [expect.stringContaining("hangs"), expect.stringContaining("my_tools")],
    denials: [{ by: "unattended" }],
  });
  expect(t.has("marked")).toBe(false);
});

test("refuses servers that would not get what they were given, or would not be started", async () => {
  const t = await gemini();
  writeFiles(t.outside, { bare: '#!/bin/sh\nunset NODE_OPTIONS\nexec gemini "$@"\n' });
  for (const [options, words] of [
    [{ mcpServers: { local: { ...PROBE, env: { PYTHONPATH: "lib" } } } }, "PYTHONPATH"],
    [{ ...OWN, binary: join(t.outside, "bare") }, "did not load the module"],
  ]) {
    const error = await failureOf(t.start(options));
    expect(error).toMatchObject({ code: "unsupported", message: expect.stringContaining(words) });
  }
});

test("starts them behind a wrapper that is a Node program too, and keeps the caller's NODE_OPTIONS", async () => {
  const t = await gemini();
  writeFiles(t.outside, {
    wrapper: `#!/usr/bin/env node\nrequire("node:child_process").spawnSync("gemini", process.argv.slice(2), { stdio: "inherit" });\n`,
  });
  const session = await t.start({ ...OWN, binary: join(t.outside, "wrapper"), env: { NODE_OPTIONS: "--no-warnings" } });
  const { of } = await t.turn(session, [call("mcp_my_tools_list"), { shell: "printenv NODE_OPTIONS" }, DONE]);
  expect(of("tool_result").map(({ output }) => output.trim())).toEqual(['["a-list"]', "--no-warnings"]);
});
