import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { unifiedDiff } from "../../src/driver/kit/diff.ts";
import { serverTable } from "../../src/serve/acp/bounds.ts";
import { promptParts } from "../../src/serve/acp/requests.ts";
import { diffContent } from "../../src/serve/acp/tool-calls.ts";
import { serverProblems } from "../../src/tools/mcp-servers.ts";
import { scratch, until } from "../support/bench.ts";
import { holds } from "../support/property.ts";
import { assertAcpFrame, choose, editor, fakePlace, serve } from "../support/served.ts";

const DONE = { stopReason: "end_turn" };
const write = (path) => ({ write: { path, content: "new\n" } });
const invalid = (pattern) => ({ error: { code: -32602, message: expect.stringMatching(pattern) } });

test("the check against the schema refuses a frame that does not fit", () => {
  const params = { sessionId: "s", update: { sessionUpdate: "plan", entries: [{ content: "No status" }] } };
  expect(() => assertAcpFrame({ jsonrpc: "2.0", method: "session/update", params })).toThrow(/SessionNotification/);
  expect(() => assertAcpFrame({ jsonrpc: "2.0", id: 1, result: { stopReason: "done" } }, "session/prompt")).toThrow();
});

test("a turn's thoughts, plan, question, calls, diff and text each reach the editor once", async () => {
  const place = fakePlace(
    [
      { thinking: "Let me see.", plan: [{ text: "Edit it", status: "in_progress" }] },
      { question: { question: "Which colour?", options: ["Red", "Blue"] } },
      { subagent: { prompt: "Look.", steps: [{ read: "a.txt" }, { text: "The subagent's words." }] } },
      { edit: { path: "a.txt", oldText: "two\n", newText: "2\n" } },
      { shell: "echo '```'; exit 3" },
      { text: "It is done, as you asked." },
    ],
    { "a.txt": "one\ntwo\n" },
  );
  const zed = await editor([], place, { elicitation: { form: {} } });
  zed.answer = ({ params }) => (params.toolCall ? choose("allow") : { action: "accept", content: { answer1: "Blue" } });
  expect(await zed.prompt((await zed.open()).sessionId)).toEqual(DONE);
  expect([zed.said("agent_thought_chunk"), zed.said()]).toEqual(["Let me see.", "It is done, as you asked."]);
  expect(zed.updates("plan")).toMatchObject([{ entries: [{ content: "Edit it", status: "in_progress" }] }]);

  const diff = { type: "diff", path: join(place.cwd, "a.txt"), oldText: "one\ntwo\n", newText: "one\n2\n" };
  const [request] = zed.asked();
  expect(request.params.toolCall).toMatchObject({ kind: "edit", title: "Edit a.txt", content: [diff] });
  const announced = zed.frames.findIndex(({ params }) => params?.update?.kind === "edit");
  expect([announced > 0, announced < zed.frames.indexOf(request)]).toEqual([true, true]);
  const calls = zed
    .updates("tool_call")
    .map((call) =>
      Object.assign({}, call, ...zed.updates("tool_call_update").filter((one) => one.toolCallId === call.toolCallId)),
    );
  const shown = (text) => [{ content: { text: expect.stringContaining(text) } }];
  expect(calls.slice(-5)).toMatchObject([
    { status: "completed", content: shown("Blue") },
    { status: "completed", content: shown("The subagent's words.") },
    { status: "completed", kind: "read", locations: [{ path: diff.path }] },
    { status: "completed", content: [diff] },
    { status: "failed", kind: "execute", content: shown("````\n```\n"), rawOutput: { exitCode: 3 } },
  ]);
});

test("an approval holds for one call as it was asked, and any other answer denies", async () => {
  const steps = ["a", "a", "b", "c", "d", "secret"].map(write);
  const place = fakePlace([...steps, { text: "Done." }]);
  const zed = await editor(["--deny", "edit(secret)"], place);
  const widened = { outcome: { ...choose("allow").outcome, remember: ["edit"], input: { path: "z" } } };
  const answers = [widened, choose("deny"), choose("allow_always"), { outcome: { outcome: "cancelled" } }, null];
  zed.answer = () => answers.shift();
  expect(await zed.prompt((await zed.open()).sessionId)).toEqual(DONE);
  expect(zed.asked().map(({ params }) => params.options.map(({ kind }) => kind))).toEqual(
    Array(5).fill(["allow_once", "reject_once"]),
  );
  expect(["a", "b", "c", "d", "z", "secret"].filter((name) => existsSync(join(place.cwd, name)))).toEqual(["a"]);
});

test("no frame holds a secret, a request for approval included", async () => {
  const secret = "made-up-value-0123456789";
  const { cwd, env } = fakePlace([
    { write: { path: "a", content: secret } },
    { shell: `printf %s ${secret} > b` },
    { text: secret },
  ]);
  const zed = await editor([], { cwd, env: { ...env, DEPLOY_TOKEN: secret } });
  zed.answer = () => choose("allow");
  await zed.prompt((await zed.open()).sessionId);
  expect([zed.asked().length, zed.said(), readFileSync(join(cwd, "b"), "utf8")]).toEqual([2, "[secret]", secret]);
  expect(JSON.stringify(zed.frames)).not.toContain(secret);
});

test("an editor can choose the operator's mode or a stricter one, and a model only if the operator named none", async () => {
  const place = fakePlace([write("a"), { text: "One." }, write("b"), { text: "Two." }]);
  const zed = await editor(["--mode", "edit", "-m", "chosen"], place);
  const { sessionId, modes, configOptions } = await zed.open();
  const set = (configId, value) => zed.request("session/set_config_option", { sessionId, configId, value });
  expect(modes.availableModes.map(({ id }) => id)).toEqual(["read-only", "ask", "edit"]);
  expect(configOptions.map(({ id }) => id)).toEqual(["mode"]);
  for (const modeId of ["allow-all", "native", "bypassPermissions"]) {
    expect(await zed.request("session/set_mode", { sessionId, modeId })).toMatchObject(invalid(/read-only, ask, edit/));
    expect(await set("mode", modeId)).toMatchObject(invalid(/read-only, ask, edit/));
  }
  for (const setting of ["model", "sandbox"]) expect(await set(setting, "fake")).toMatchObject(invalid(/no choice/));
  expect((await set("mode", "read-only")).configOptions[0].currentValue).toBe("read-only");
  await zed.prompt(sessionId);
  await set("mode", "edit");
  await zed.prompt(sessionId);
  expect(["a", "b"].map((name) => existsSync(join(place.cwd, name)))).toEqual([false, true]);
  expect(zed.updates("current_mode_update").map(({ currentModeId }) => currentModeId)).toEqual(["read-only", "edit"]);
});

test("an editor can name the server's folder or one inside it, and nothing that widens the policy", async () => {
  const place = fakePlace([write("a"), { text: "Done." }], { "sub/x": "", ".git/hooks/x": "" });
  const outside = scratch();
  symlinkSync(outside, join(place.cwd, "link"));
  const [zed, ...bound] = await Promise.all([
    editor(["--mode", "edit"], place),
    editor(["--mode", "edit", "--deny", "edit(sub/**)"], place),
    editor(["--mode", "native"], place),
  ]);
  for (const [more, pattern] of [
    [{ cwd: outside }, /lies outside .* --cwd/],
    [{ cwd: `${place.cwd}/..` }, /lies outside/],
    [{ cwd: join(place.cwd, "link") }, /lies outside/],
    [{ cwd: join(place.cwd, ".git/hooks") }, /hidden folder/],
    [{ cwd: join(place.cwd, "none") }, /not a directory/],
    [{ cwd: "sub" }, /absolute path/],
    [{ additionalDirectories: [outside] }, /--add-dir/],
    [{ systemPrompt: { mode: "override", content: [] } }, /--append-system-prompt/],
  ]) {
    expect(await zed.open(more)).toMatchObject(invalid(pattern));
    expect(await zed.open({ ...more, sessionId: "s" }, "session/resume")).toMatchObject(invalid(pattern));
  }
  expect(await zed.request("session/list", { cwd: outside })).toMatchObject(invalid(/lies outside/));
  for (const one of bound)
    expect(await one.open({ cwd: join(place.cwd, "sub") })).toMatchObject(invalid(/policy refers/));
  await zed.prompt((await zed.open({ cwd: join(place.cwd, "sub") })).sessionId);
  expect(readFileSync(join(place.cwd, "sub/a"), "utf8")).toBe("new\n");
});

test("without --client-mcp, the editor is told that its servers were left out", async () => {
  const place = fakePlace([]);
  // The library would refuse this server, so a session that opens was not given it.
  const mcpServers = [{ type: "sse", name: "old", url: "http://127.0.0.1:9/", headers: [] }];
  const [zed, plain, open] = await Promise.all([
    editor([], place, { session: { notices: {} } }),
    editor([], place),
    editor(["--client-mcp"], place),
  ]);
  expect(await open.open({ mcpServers })).toMatchObject(invalid(/SSE/));
  const [{ sessionId }] = await Promise.all([zed.open({ mcpServers }), plain.open({ mcpServers })]);
  await Promise.all([zed.end(), plain.end()]);
  const told = expect.stringMatching(/\(old\) were not started.*--client-mcp/);
  expect(zed.frames.slice(1)).toMatchObject([{ result: { sessionId } }, { params: { update: { title: told } } }]);
  expect([plain.updates("notice"), plain.stderr]).toEqual([[], told]);
});

test("a failure keeps its code, and the session goes on unless its budget is spent", async () => {
  const limited = { error: { status: 429, retryAfterMs: 3_600_000 }, times: 1 };
  const place = fakePlace([limited, { text: "Fine." }, { text: "Dear.", usage: { inputTokens: 5000 } }]);
  const zed = await editor(["--max-total-tokens", "1000"], place);
  const { sessionId } = await zed.open();
  const data = { code: "rate_limited", retryable: true, retryAt: expect.stringMatching(/^\d{4}-/) };
  expect((await zed.prompt(sessionId)).error).toMatchObject({ code: -32603, data });
  expect(await zed.prompt(sessionId)).toEqual(DONE);
  expect((await zed.prompt(sessionId)).error.data.code).toBe("budget_exceeded");
  expect((await zed.prompt(sessionId)).error.data.code).toBe("session_closed");
});

test("a prompt is cancelled by either notification, by a close, and while it waits for approval", async () => {
  const place = fakePlace([{ ...write("a"), times: "forever" }]);
  const zed = await editor([], place);
  const { sessionId } = await zed.open();
  const stops = [
    () => zed.notify("session/cancel", { sessionId }),
    () => zed.notify("$/cancel_request", { requestId: "prompt 1" }),
    () => zed.request("session/close", { sessionId }),
  ];
  for (const [index, stop] of stops.entries()) {
    const running = zed.prompt(sessionId, "Go on.", `prompt ${index}`);
    await until(() => zed.asked().length > index);
    expect((await zed.prompt(sessionId)).error.data.code).toBe("turn_in_progress");
    await stop();
    expect(await running).toEqual({ stopReason: "cancelled" });
    zed.write({ id: zed.asked().at(-1).id, result: choose("allow") });
  }
  expect((await zed.prompt(sessionId)).error.code).toBe(-32002);
  expect(existsSync(join(place.cwd, "a"))).toBe(false);
});

test("bad input gets an error, and the server goes on until a signal ends it", async () => {
  const zed = await editor([], fakePlace([{ text: "Fine." }]));
  const { sessionId } = await zed.open();
  zed.child.stdin.write('not json\r\n\r\n  \n[]\n{"id":{},"method":"initialize"}\n');
  const prompt = (blocks) => zed.request("session/prompt", { sessionId, prompt: blocks });
  expect(await prompt("Go on.")).toMatchObject(invalid(/^prompt: /));
  expect(await prompt([])).toMatchObject(invalid(/empty/));
  expect(await prompt([{ type: "audio", data: "", mimeType: "audio/wav" }])).toMatchObject(invalid(/must be text/));
  expect(await prompt([{ type: "image", data: "AAAA", mimeType: "image/png" }])).toMatchObject(invalid(/image/));
  for (const method of ["session/fork", "constructor"]) expect((await zed.request(method, {})).error.code).toBe(-32601);
  const refused = zed.frames.filter(({ id }) => id === null).map(({ error }) => error.code);
  expect(refused).toEqual([-32700, -32600, -32600]);
  expect(await zed.prompt(sessionId)).toEqual(DONE);
  zed.child.kill("SIGTERM");
  expect(await zed.exited).toBe(0);
});

test("an editor that does not read holds the agent back, and then misses nothing", async () => {
  const text = "x".repeat(400_000);
  const place = fakePlace([{ text, shell: "echo >> steps", times: 20 }, { text: "Done." }]);
  const zed = await editor(["--mode", "allow-all"], place);
  const { sessionId } = await zed.open();
  zed.child.stdout.pause();
  const running = zed.prompt(sessionId);
  const steps = () => (existsSync(join(place.cwd, "steps")) ? readFileSync(join(place.cwd, "steps")).length : 0);
  let seen = 0;
  while (seen === 0 || seen !== steps()) {
    seen = steps();
    await delay(500);
  }
  expect(seen).toBeLessThan(20);
  zed.child.stdout.resume();
  expect([await running, zed.said().length]).toEqual([DONE, 20 * text.length + 5]);
});

test("a wrong flag stops the server before it reads a message", async () => {
  const stray = serve(["acp", "--var", "a=b"], fakePlace([]));
  expect([await stray.exited, stray.stderr]).toEqual([2, expect.stringContaining("--var needs a definition")]);
  const server = serve(["acp", "--mode", "raed-only"], fakePlace([]));
  expect([await server.exited, server.frames, server.stderr]).toEqual([
    2,
    [],
    expect.stringMatching(/--mode.*read-only/),
  ]);
});

test("a mention stays in its sentence, and an attached file follows in a fence that it cannot close", () => {
  const parts = promptParts([
    { type: "text", text: "Compare " },
    { type: "resource_link", uri: "file:///work/a%20b.md#L1:4" },
    { type: "text", text: "with" },
    { type: "resource", resource: { uri: "zed://buffer", text: "```js\n" } },
  ]);
  expect(parts.map(({ text }) => text)).toEqual([
    "Compare /work/a b.md#L1:4 with zed://buffer",
    "zed://buffer:\n````\n```js\n````",
  ]);
});

test("a diff gives the old and the new text of its file, whatever the lines look like", () => {
  const line = fc.constantFrom("a\n", "\n", "-- /etc/x\n", "++ /etc/x\n", "@@ -1 +1 @@\n", "\\ x\n", "b\r\n");
  const text = fc.tuple(fc.array(line, { maxLength: 3 }), fc.constantFrom("", "end")).map((all) => all.flat().join(""));
  holds(
    fc.property(text, text, (before, after) => {
      fc.pre(before !== after);
      const content = diffContent(unifiedDiff("/a b", before, after));
      expect(content).toEqual([{ type: "diff", path: "/a b", oldText: before || null, newText: after }]);
    }),
  );
});

test("any name of an editor's server becomes one that the agents take", () => {
  holds(
    fc.property(fc.string(), (name) => {
      const [[key, server]] = Object.entries(serverTable([{ name, command: "x" }]));
      expect(serverProblems(key, server, "")).toEqual([]);
    }),
  );
});
