import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test, vi } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { SessionRecords } from "../../src/serve/kit/records.ts";
import { scratch, until, writeFiles } from "../support/bench.ts";
import { BIN } from "../support/cli.ts";
import { fakePlace, serve } from "../support/served.ts";

const WRITES = [{ write: { path: "a.txt", content: "a\n" } }, { text: "The answer." }];
const call = (server, input, more = {}) =>
  server.request("tools/call", { name: "delegate", arguments: input, ...more });
const codeOf = ({ isError, structuredContent }) => isError && structuredContent.error.code;

test("the official client gets progress while the delegate is silent, and the whole result in both forms", async () => {
  const place = fakePlace([{ shell: "until [ -e go ]; do sleep 0.1; done" }, ...WRITES]);
  const client = new Client({ name: "test", version: "1" });
  const args = [BIN, "serve", "mcp", "--allow", "bash"].concat("--mode", "ask");
  await client.connect(new StdioClientTransport({ command: process.execPath, args, ...place }));
  onTestFinished(() => client.close());
  expect((await client.listTools()).tools).toMatchObject([{ name: "delegate", annotations: { readOnlyHint: false } }]);
  const notices = [];
  const onprogress = (notice) => {
    if (notice.message === notices.at(-1)?.message && /^Run/.test(notice.message)) writeFiles(place.cwd, { go: "" });
    notices.push(notice);
  };
  const { content, structuredContent } = await client.callTool(
    { name: "delegate", arguments: { prompt: "Go." } },
    { onprogress },
  );
  const { answer, sessionId, denials } = structuredContent;
  expect([answer, denials]).toEqual(["The answer.", [expect.stringMatching(/^Edit a.txt: This call needs approval/)]]);
  expect(content).toEqual([{ type: "text", text: `${answer}\n\nDenied: ${denials[0]}\n\nsessionId: ${sessionId}` }]);
  expect(notices.map(({ progress }) => progress)).toEqual(notices.map((_, index) => index + 1));
  expect(codeOf(await client.callTool({ name: "delegate", arguments: {} }))).toBe("invalid_options");
});

test("only a flag or a named definition lets a delegate write, and no argument does", async () => {
  const definition = 'format_version = 3\nname = "writer"\n[permissions]\nmode = "edit"\n';
  const wrote = async (flags) => {
    const { cwd, env } = fakePlace(WRITES, { ".reins/agents/writer.agent.toml": definition });
    const server = serve(["mcp", ...flags], { cwd, env: { ...env, REINS_MODE: "allow-all" } });
    for (const more of [{ mode: "allow-all" }, { cwd: "/" }, { prompt: " " }, { sessionId: 1 }])
      expect(codeOf(await call(server, { prompt: "Go.", ...more }))).toBe("invalid_options");
    const { structuredContent } = await call(server, { prompt: "Go.", sessionId: null });
    return [existsSync(join(cwd, "a.txt")), structuredContent.changedFiles.length];
  };
  expect(await Promise.all([[], ["--mode", "edit"], ["--agent-name", "writer"]].map(wrote))).toEqual([
    [false, 0],
    [true, 1],
    [true, 1],
  ]);
});

test("delegate resumes the sessions that it made in this folder, also after a restart, and no other", async () => {
  const place = fakePlace([{ text: "The answer." }]);
  const first = serve(["mcp"], place);
  const { sessionId } = (await call(first, { prompt: "Go." })).structuredContent;
  await first.end();
  const [second, elsewhere] = [serve(["mcp"], place), serve(["mcp"], { ...place, cwd: scratch() })];
  const followUp = (server, id = sessionId) => call(server, { prompt: "More.", sessionId: id });
  expect((await followUp(second)).structuredContent).toMatchObject({ status: "completed", sessionId });
  // The fake agent would resume any id.
  expect(codeOf(await followUp(elsewhere))).toBe("session_not_found");
  for (const id of ["another", "../x"]) expect(codeOf(await followUp(second, id))).toBe("session_not_found");
  expect((await Promise.all([followUp(second), followUp(second)])).map(codeOf)).toEqual([false, "session_in_use"]);

  const folder = join(place.env.HOME, ".local/state/reins/served");
  const record = join(folder, readdirSync(folder)[0]);
  writeFileSync(record, JSON.stringify({ formatVersion: 1, agent: "codex", sessionId }));
  expect((await followUp(second)).content[0].text).toMatch(/codex, which is not a fallback/);
  writeFileSync(record, '{"formatVersion":2}');
  expect((await followUp(second)).content[0].text).toMatch(/Update reins/);
});

test("a record of format 1 is found", () => {
  vi.stubEnv("XDG_STATE_HOME", join(root, "test/fixtures/formats/served-1"));
  const sessionId = "5f0c1c9e-3b1e-4f6a-9d55-0a6f2f1d7b21";
  expect(new SessionRecords("mcp", "fake", "/srv/app").find(sessionId)).toEqual({ agent: "fake", sessionId });
});

test("a failure keeps its code and its session, and a checked answer is its JSON", async () => {
  const limited = fakePlace([{ error: { status: 429, retryAfterMs: 3_600_000 } }]);
  const failed = await call(serve(["mcp"], limited), { prompt: "Go." });
  const { error, sessionId } = failed.structuredContent;
  expect([failed.isError, error]).toMatchObject([true, { code: "rate_limited", retryable: true }]);
  expect(failed.content[0].text).toMatch(
    new RegExp(`^Failed \\(rate_limited\\).*${error.retryAt}.*${sessionId}$`, "s"),
  );

  const checked = fakePlace([{ text: 'Here:\n```json\n{ "a": 1 }\n```' }], { "schema.json": { type: "object" } });
  const server = serve(["mcp", "--schema", "schema.json"], checked);
  expect((await call(server, { prompt: "Go." })).structuredContent.answer).toBe('{"a":1}');
  expect((await server.request("tools/call", { name: "other" })).error.code).toBe(-32602);
});

test("the number of delegates is limited, and a client that leaves stops them all", async () => {
  const server = serve(["mcp"], fakePlace([{ text: "Never done", fault: "hang" }]));
  const params = (id) => ({ name: "delegate", arguments: { prompt: "Go." }, _meta: { progressToken: id } });
  for (let id = 100; id < 116; id++) server.write({ id, method: "tools/call", params: params(id) });
  expect((await call(server, { prompt: "Go." })).content[0].text).toMatch(/16 delegates are at work/);
  const waiting = () => server.frames.filter(({ params }) => params?.message === "Waiting for the model");
  await until(() => new Set(waiting().map(({ params }) => params.progressToken)).size === 16);
  expect(await server.end()).toBe(0);
});
