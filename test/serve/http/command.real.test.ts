import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { HttpAgent } from "@ag-ui/client";
import { expect, test, vi } from "vitest";
import { realAgent, scratch, until, writeFiles } from "../../support/bench.ts";
import { reins } from "../../support/cli.ts";
import { onEach } from "../../support/matrix.ts";
import { withSandbox } from "../../support/sandbox.ts";
import { answer, clientOf, message, readRun, served, take } from "./client.ts";

const REINS_TOKEN = "made-up-token-0123456789";
const headers = { authorization: `Bearer ${REINS_TOKEN}` };

async function serve(args, { cwd, env }) {
  const server = reins(["serve", "http", "--port", "0", ...args], { cwd, env: { ...env, REINS_TOKEN } });
  await until(() => server.seen.stdout.endsWith("\n") || server.child.exitCode !== null);
  expect(server.seen.stdout, server.seen.stderr).toMatch(/^http:\/\/127\.0\.0\.1:\d+\n$/);
  return { ...server, url: `${server.seen.stdout.trim()}/` };
}

function fakePlace() {
  const cwd = scratch({ "script.json": { formatVersion: 1, steps: [{ text: "Yes.", times: "forever" }] } });
  return {
    cwd,
    env: { HOME: scratch(), PATH: process.env.PATH, REINS_AGENT: "fake", REINS_SCRIPT: join(cwd, "script.json") },
  };
}

test.each(onEach("claude", "codex", "opencode", "copilot", "pi", "gemini"))(
  "the AG-UI client completes a run with an approval on %s, and goes on after a restart",
  async (name) => {
    const t = await realAgent(name);
    const start = () => serve(["-a", name], { cwd: t.cwd, env: t.options().env });
    const first = await start();
    const agent = new HttpAgent({ url: first.url, headers });
    t.model.play([{ text: "I will look.", shell: "env > seen.txt" }, { text: "Made it." }]);
    agent.addMessage(message("The word is quince."));
    await agent.runAgent();
    expect([agent.pendingInterrupts, t.has("seen.txt")]).toMatchObject([[{ message: "Run env > seen.txt" }], false]);
    const { result } = await agent.runAgent({ resume: [answer(agent.pendingInterrupts[0], { approved: true })] });
    expect(agent.messages).toMatchObject([
      { role: "user" },
      { role: "assistant", content: "I will look." },
      { role: "assistant", toolCalls: [{ function: { name: "bash" } }] },
      { role: "tool" },
      { role: "assistant", content: "Made it." },
    ]);
    expect(t.read("seen.txt")).toContain("PATH=");
    expect(t.read("seen.txt")).not.toContain(REINS_TOKEN);

    first.child.kill();
    expect((await first.done).code).toBe(0);
    agent.url = (await start()).url;
    t.model.play([{ text: "Quince." }]);
    agent.addMessage(message("Which word?"));
    expect((await agent.runAgent()).result).toMatchObject({ text: "Quince.", sessionId: result.sessionId });
    expect(t.lastRequest().raw).toContain("The word is quince.");
  },
);

test("a reply that is cut is discarded, no agent inherits the token, and a fallback's thread survives a restart", async () => {
  const [t, other] = [await realAgent("pi"), await realAgent("codex")];
  vi.stubEnv("REINS_TOKEN", REINS_TOKEN);
  const fallback = [{ agent: "codex", env: other.options().env }];
  const server = served([], t.options({ fallback, inheritEnv: true }));
  t.model.play([{ error: { status: 402, message: "Your credit balance is too low." } }]);
  other.model.play([{ text: "Half a", fault: "drop" }, { shell: "env > seen.txt" }, { text: "Plum it is." }]);
  const run = await server.say("The word is quince.");
  expect(run.last.result).toMatchObject({ agent: "codex", text: "Plum it is." });
  expect(run.custom("discarded")).toEqual([{ messageIds: [run.of("TEXT_MESSAGE_START")[0].messageId] }]);
  expect([t.read("seen.txt").includes("REINS_OFFLINE"), t.read("seen.txt").includes(REINS_TOKEN)]).toEqual([
    true,
    false,
  ]);

  await server.restart();
  t.model.play([{ text: "Both." }]);
  expect((await server.say("Which words?")).last.result).toMatchObject({ agent: "pi", text: "Both." });
  expect(t.lastRequest().raw).toMatch(/The word is quince.*Plum it is/s);
});

test("the command refuses strangers before their bodies, and ends its runs when it stops", async () => {
  const place = fakePlace();
  const { url, child, done } = await serve(["--allow-origin", "http://localhost:5173/"], place);
  /** Announces 100 MB, and sends none of it. */
  async function statusOf(more) {
    const sending = request(url, {
      method: "POST",
      headers: { "content-type": "application/json", "content-length": 1e8, ...more },
    });
    sending.on("error", () => {}).flushHeaders();
    const [response] = await once(sending, "response");
    sending.destroy();
    return response.statusCode;
  }
  for (const [more, status] of [
    [{}, 401],
    [{ authorization: `Bearer ${REINS_TOKEN}x` }, 401],
    [{ authorization: REINS_TOKEN }, 401],
    [{ ...headers, origin: "https://example.com" }, 403],
    [{ ...headers, origin: "null" }, 403],
    [{ ...headers, origin: "http://localhost:5174" }, 403],
    [{ ...headers, host: "example.com" }, 403],
    [{ ...headers, host: "127.0.0.1.example.com" }, 403],
    [{ ...headers, host: "localhost:1" }, 413],
    [headers, 413],
  ])
    expect([more, await statusOf(more)]).toEqual([more, status]);
  const big = { method: "POST", headers: { ...headers, "content-type": "application/json" }, duplex: "half" };
  const blob = new Blob(Array(100).fill(new Blob([Buffer.alloc(1e6)])));
  for (const body of [blob, blob.stream()]) expect((await fetch(url, { ...big, body })).status).toBe(413);
  expect((await fetch(`${url}other`, { headers })).status).toBe(404);

  const origin = "http://localhost:5173";
  const preflight = await fetch(url, {
    method: "OPTIONS",
    headers: { origin, "access-control-request-headers": "authorization" },
  });
  expect(Object.fromEntries(preflight.headers)).toMatchObject({
    "access-control-allow-origin": origin,
    "access-control-allow-headers": "authorization",
  });
  const client = clientOf(url, { ...headers, origin });
  const response = await client.open("Hi.");
  expect([response.headers.get("access-control-allow-origin"), (await readRun(response)).text]).toEqual([
    origin,
    "Yes.",
  ]);

  writeFiles(place.cwd, { "script.json": { formatVersion: 1, steps: [{ text: "Half", fault: "hang" }] } });
  const running = await client.open("Hi.", { threadId: "other", runId: "run" });
  await take(client.watch("run"), ({ delta }) => delta);
  child.kill("SIGINT");
  expect([(await readRun(running)).last.outcome, (await done).code]).toEqual([{ type: "cancelled" }, 0]);
});

withSandbox("a sandboxed command cannot read the environment that the server started with", async () => {
  const place = fakePlace();
  const steps = [
    { shell: 'read -r pid < server.pid; grep -ac REINS_TOKEN "/proc/$pid/environ" || echo none' },
    { text: "Done." },
  ];
  writeFiles(place.cwd, { "script.json": { formatVersion: 1, steps } });
  const outputs = [];
  for (const flags of [[], ["--sandbox"]]) {
    const { url, child } = await serve(["--mode", "allow-all", ...flags], place);
    writeFiles(place.cwd, { "server.pid": `${child.pid}\n` });
    outputs.push(
      (await clientOf(url, headers).say("Go.", { threadId: `${child.pid}` })).of("TOOL_CALL_RESULT")[0].content,
    );
  }
  expect(outputs).toEqual(["1\n", expect.stringMatching(/none\n/)]);
});

test("the command does not start without a token, on a port that is taken, or with a bad flag", async () => {
  const { cwd, env } = fakePlace();
  const { port } = new URL((await served().listen()).url);
  const cases = [
    [["--port", "0"], "short", "Set REINS_TOKEN"],
    [["--port", port], REINS_TOKEN, "Choose another --port"],
    [["--port", "0", "--mode", "sloppy"], REINS_TOKEN, "--mode"],
    [["--port", "0", "--allow-origin", "*"], REINS_TOKEN, "such as http://localhost:5173"],
  ];
  for (const [args, token, problem] of cases)
    expect(await reins(["serve", "http", ...args], { cwd, env: { ...env, REINS_TOKEN: token } }).done).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(problem),
    });
});
