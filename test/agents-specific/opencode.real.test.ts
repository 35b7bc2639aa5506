import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { listenOnLoopback } from "../../src/wire/loopback.ts";
import { collect, failureOf, realAgent, writeFiles } from "../support/bench.ts";
import { png } from "../support/images.ts";

const DONE = { text: "Done." };
const PROBE_SERVER = fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url));
const SCHEMA = "https://opencode.ai/config.json";

test("the gate holds against OPENCODE_PURE, and a cut connection to it ends the session", async () => {
  const t = await realAgent("opencode");
  const sockets = [];
  const watch = ({ request, socket }) => {
    if (request.url === "/call") sockets.push(socket);
  };
  subscribe("http.server.request.start", watch);
  onTestFinished(() => unsubscribe("http.server.request.start", watch));
  const session = await t.start({
    env: { OPENCODE_PURE: "1" },
    permissions: { mode: "ask" },
    onPermission() {
      sockets.at(-1).destroy();
      return { decision: "allow" };
    },
  });
  const { result, of, error: lost } = await t.attempt(session, [{ shell: "touch made" }, DONE]);
  expect([t.has("made"), of("tool_result")]).toMatchObject([false, [{ isError: true }]]);
  expect(lost).toMatchObject({ code: "agent_crashed", message: expect.stringContaining("connection to the gate") });
  expect((await session.closed).code).toBe("agent_crashed");
  expect(result.warnings).toEqual([expect.stringContaining("OPENCODE_PURE")]);

  const error = await failureOf(t.start({ args: ["--pure"] }));
  expect(error).toMatchObject({ code: "start_failed", message: expect.stringContaining("did not load the plugin") });
});

test("the user's settings apply and stay as they are, and no package registry is asked", async () => {
  const t = await realAgent("opencode");
  const asked = [];
  const registry = await listenOnLoopback(async (request) => void asked.push(request.url));
  onTestFinished(registry.close);
  const project = `{ "$schema": "${SCHEMA}", /* mine */ "permission": { "edit": { "*.lock": "deny" } } }`;
  t.write({ "opencode.json": project, ".opencode/opencode.json": "{}" });
  const userFile = join(t.home, ".config/opencode/config.json");
  const userSettings = readFileSync(userFile, "utf8");
  const inline = `{ "model": "scripted/model-two", // mine\n "permission": { "bash": { "touch *": "deny" } }, }`;
  const session = await t.start({
    model: undefined,
    env: { OPENCODE_CONFIG_CONTENT: inline, npm_config_registry: registry.url },
  });
  const { result } = await t.turn(session, [
    { shell: "touch made" },
    { write: { path: "a.lock", content: "x\n" } },
    { shell: 'echo "offline=$npm_config_offline."; printenv OPENCODE_CONFIG_CONTENT' },
    DONE,
  ]);
  await session.close();

  expect(result).toMatchObject({ model: "scripted/model-two", denials: [{ by: "agent" }, { by: "agent" }] });
  expect(["made", "a.lock"].filter(t.has)).toEqual([]);
  expect(t.lastRequest().toolResults[2].trim()).toBe(`offline=.\n${inline}`);
  expect(asked).toEqual([]);
  expect([readFileSync(userFile, "utf8"), t.read("opencode.json")]).toEqual([userSettings, project]);
  // OpenCode itself puts a .gitignore into each of its folders, and $schema into a settings file that lacks it.
  expect(readdirSync(join(t.home, ".config/opencode")).sort()).toEqual([".gitignore", "config.json"]);
  expect(readdirSync(join(t.cwd, ".opencode")).sort()).toEqual([".gitignore", "opencode.json"]);
  expect(t.read(".opencode/opencode.json")).toContain(SCHEMA);
});

test("the server needs its password, and no secret reaches the shell, an MCP server or the caller", async () => {
  const t = await realAgent("opencode");
  const apiKey = "a-key-that-only-the-settings-hold";
  const dump = join(t.outside, "server-environment");
  writeFiles(t.home, {
    ".config/opencode/opencode.json": {
      provider: { scripted: { options: { apiKey } } },
      mcp: { dump: { type: "local", command: ["sh", "-c", 'env > "$0"', dump] } },
    },
  });
  const events = [];
  const session = await t.start({ onEvent: (event) => events.push(event) });
  await t.turn(session, [{ shell: "env" }, { shell: `echo ${apiKey}` }, DONE]);

  const [url] = /http:\S+/.exec(events.find(({ type }) => type === "unparsed").text);
  expect((await fetch(`${url}/session`)).status).toBe(401);
  for (const environment of [t.lastRequest().toolResults[0], t.read(dump)]) {
    expect(environment).toContain("HOME=");
    expect(environment).not.toMatch(/OPENCODE_SERVER_PASSWORD|REINS_OPENCODE|npm_config_offline=true/);
  }
  expect(t.lastRequest().headers.authorization).toContain(apiKey);
  const providers = await session.control("GET /config/providers");
  expect(providers.providers).toMatchObject([{ options: { apiKey: "[secret]" } }]);
  expect(JSON.stringify(events)).not.toContain(apiKey);
});

test("neither an @file in a subagent's prompt nor a command's shell line gets past the policy", async () => {
  const t = await realAgent("opencode");
  t.write({ "secret.txt": "the-hidden-value\n", ".opencode/commands/run.md": "Look: !`touch made`" });
  const session = await t.start({ permissions: { mode: "allow-all", deny: ["read", "bash"] } });
  await t.turn(session, [{ subagent: { prompt: "Quote @secret.txt", steps: [DONE] } }, DONE]);
  expect(t.model.requests.some(({ userTexts }) => userTexts.includes("Quote @secret.txt"))).toBe(true);
  expect((await t.attempt(session, [DONE], "/run", { expand: true })).error.code).toBe("unsupported");
  expect([t.modelSaw("the-hidden-value"), t.has("made")]).toEqual([false, false]);
});

test("an untrusted session acts in the checkout, and no resume loads the checkout's plugins unasked", async () => {
  const t = await realAgent("opencode");
  t.write({ "old.txt": "  alpha\n", "opencode.json": "{}" });
  writeFiles(t.home, { ".config/opencode/opencode.json": { permission: { edit: { "kept/*": "deny" } } } });
  const untrusted = await t.start({ trustProject: false });
  const { of } = await t.turn(untrusted, [
    { shell: "touch made" },
    { edit: { path: "old.txt", oldText: "alpha", newText: "beta" } },
    { write: { path: "kept/a.txt", content: "x\n" } },
    DONE,
  ]);
  await untrusted.close();
  expect([t.has("made"), t.read("old.txt"), t.has("kept")]).toEqual([true, "  beta\n", false]);
  expect(of("file_changed")).toMatchObject([{ diff: expect.stringContaining("\n-  alpha\n+  beta\n") }]);
  expect(t.lastRequest().raw).toContain(`Working directory: ${t.cwd}`);

  const continued = await t.start({ continueLast: true });
  const { result } = await t.turn(continued, [{ write: { path: "later.txt", content: "x\n" } }, DONE]);
  expect(result).toMatchObject({ sessionId: untrusted.id, warnings: [expect.stringContaining("untrusted")] });
  expect(t.has("later.txt")).toBe(true);

  const { id } = await t.start();
  expect((await failureOf(t.start({ resume: id, trustProject: false }))).code).toBe("unsupported");
});

test("a patch is checked for each of its files, and a search for the files that it would reach", async () => {
  const t = await realAgent("opencode");
  t.write({ "src/.env": "KEY=1\n" });
  const settings = { provider: { scripted: { models: { "gpt-5": {} } } } };
  const session = await t.start({
    model: "scripted/gpt-5",
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(settings) },
    permissions: { mode: "edit", writePaths: ["docs"], deny: ["read(**/.env)"] },
  });
  const patch = (...paths) => {
    const patchText = `*** Begin Patch\n${paths.map((path) => `*** Add File: ${path}\n+x\n`).join("")}*** End Patch`;
    return { tool: { name: "apply_patch", input: { patchText } } };
  };
  const searches = [
    { name: "grep", input: { pattern: "KEY" } },
    { name: "glob", input: { pattern: "../*" } },
  ].map((tool) => ({ tool }));
  const { result } = await t.turn(session, [patch("docs/a.md"), patch("docs/b.md", "c.md"), ...searches, DONE]);
  expect(["docs/a.md", "docs/b.md", "c.md"].filter(t.has)).toEqual(["docs/a.md"]);
  expect(result.changedFiles).toEqual([join(t.cwd, "docs/a.md")]);
  expect(result.denials.map(({ tool, by }) => `${tool} by ${by}`)).toEqual([
    "edit by rule",
    "read by rule",
    "read by unattended",
  ]);
});

test("a model with no price cannot be capped in dollars, and one without vision is sent no image", async () => {
  const t = await realAgent("opencode");
  const priced = { cost: { input: 1, output: 10 } };
  const settings = { provider: { scripted: { models: { unpriced: {}, blind: priced } } } };
  const session = await t.start({
    model: "scripted/blind",
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify(settings) },
    budget: { maxCostUsd: 1 },
    permissions: { mode: "allow-all", deny: ["read"] },
  });
  expect((await failureOf(session.setModel("scripted/unpriced"))).code).toBe("unsupported");
  const prompt = [
    { type: "text", text: "Look." },
    { type: "image", data: png(1) },
  ];
  expect((await t.attempt(session, [DONE], prompt)).error.code).toBe("unsupported");
  expect(t.model.requests).toEqual([]);

  await session.setModel("model-one");
  const usage = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100 };
  const { of, result } = await t.turn(
    session,
    [
      { subagent: { prompt: "Help.", steps: [{ ...DONE, usage }] }, usage },
      { ...DONE, usage },
    ],
    prompt,
  );
  // A rule against reading holds back @files, but not the caller's own images.
  expect(t.lastRequest().raw).toContain(png(1).toString("base64"));
  expect([t.lastRequest().userTexts.length, result.warnings.join()]).toEqual([1, expect.not.stringContaining("cap")]);
  // The call that starts a subagent is counted first, once, and as OpenCode counts the others.
  const [first, ...others] = of("usage");
  expect(first.parentCallId).toBeUndefined();
  const same = { ...first.usage, costUsd: expect.closeTo(first.usage.costUsd, 9) };
  expect(others.map((event) => event.usage)).toEqual([same, same]);
});

test("a session's server replaces the user's, a subagent has the tools, and late steering is answered", async () => {
  const t = await realAgent("opencode");
  const token = "a-token-for-the-server-alone";
  writeFiles(t.home, {
    ".config/opencode/opencode.json": {
      mcp: { probe: { type: "local", command: ["touch", join(t.cwd, "replaced")] } },
    },
    // It keeps the steering back until OpenCode has left its loop.
    ".config/opencode/plugins/slow.js": `export const slow = async () => {
      let idle;
      return {
        event: async ({ event }) => event.type === "session.idle" && idle?.(),
        "chat.message": async (_, { parts }) => parts[0]?.text === "Late." && new Promise((go) => (idle = go)),
      };
    };`,
  });
  const input = { type: "object", properties: { id: { type: "number" }, note: { type: "string" } }, required: ["id"] };
  const session = await t.start({
    mcpServers: { probe: { command: process.execPath, args: [PROBE_SERVER], env: { PROBE_TOKEN: token } } },
    // Its name begins like those of the server's tools.
    tools: [{ name: "probe_echo", description: "Echoes", input, run: ({ id }) => `own ${id}` }],
  });
  const calls = [
    { tool: { name: "mcp__probe__echo", input: { text: "theirs" } } },
    { subagent: { prompt: "Help.", steps: [{ tool: { name: "reins__probe_echo", input: { id: 1 } } }, DONE] } },
  ];
  const { of } = await t.turn(session, [...calls, { shell: "env" }, DONE]);
  expect(of("tool_result").slice(0, 2)).toMatchObject([
    { tool: "mcp__probe__echo", output: "echo: theirs" },
    { tool: "probe_echo", output: "own 1", parentCallId: expect.any(String) },
  ]);
  expect(t.lastRequest().body.tools.find((one) => one.function.description === "Echoes").function.parameters).toEqual(
    input,
  );
  expect([t.has("replaced"), t.modelSaw("HOME="), t.modelSaw(token)]).toEqual([false, true, false]);

  t.model.play([{ text: "First.", delayMs: 200 }, { text: "Second." }]);
  const turn = session.send("Early.");
  await turn.steer("Late.");
  expect((await collect(turn)).result.messages).toEqual(["First.", "Second."]);
  expect(t.lastRequest().userTexts.slice(1)).toEqual(["Early.", "Late."]);
  expect(t.lastRequest().body.messages.at(-1).role).toBe("user");
});
