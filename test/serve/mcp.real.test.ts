import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive, realAgent, until } from "../support/bench.ts";
import { BIN, reins } from "../support/cli.ts";
import { trust } from "../support/gemini.ts";
import { FULL, onEach } from "../support/matrix.ts";
import { descendants, FAMILY_SCRIPT, familyPids } from "../support/processes.ts";
import { fakePlace, serve } from "../support/served.ts";

const CALLERS = ["claude", "codex", "opencode", "copilot", "pi", "gemini"];
const delegate = (input) => ({ tool: { name: "mcp__helper__delegate", input } });
const flagsOf = (inner) => ["-a", inner.agent, "-m", inner.options().model];

/** A session of one real CLI, that may do anything, and can delegate to another. */
async function team(caller, other) {
  const [t, inner] = [await realAgent(caller), await realAgent(other)];
  trust(t);
  const args = [BIN, "serve", "mcp", ...flagsOf(inner)];
  const helper = { command: process.execPath, args, env: { ...inner.options().env, REINS_OFFLINE: "1" } };
  return { t, inner, session: await t.start({ mcpServers: { helper } }) };
}

test.each(onEach(...CALLERS))("%s delegates to a CLI that cannot write, and follows up", async (caller) => {
  const { t, inner, session } = await team(caller, caller === "codex" ? "claude" : "codex");
  t.write({ "notes.txt": "The notes.\n" });
  inner.model.play([
    { read: "notes.txt" },
    { write: { path: "a.txt", content: "a\n" } },
    { shell: "touch b.txt" },
    { text: "The second opinion." },
    { text: "The follow-up." },
  ]);
  const idIn = ({ toolResults }) => /sessionId\W+([\da-f-]{36})/.exec(toolResults.at(-1))?.[1];
  const followUp = { reply: (request) => delegate({ prompt: "And then?", sessionId: idIn(request) }) };
  await t.turn(session, [delegate({ prompt: "Review the notes." }), followUp, { text: "Done." }]);
  expect([inner.modelSaw("The notes."), t.has("a.txt"), t.has("b.txt")]).toEqual([true, false, false]);
  expect(t.lastRequest().toolResults).toEqual([
    expect.stringMatching(/The second opinion.*Run touch b\.txt: This session is read-only/s),
    expect.stringContaining("The follow-up."),
  ]);
  expect(inner.lastRequest().raw).toMatch(/The second opinion.*And then\?/s);
});

test.runIf(FULL)("every CLI waits for a delegate that is silent for over a minute", async () => {
  const { env } = fakePlace([{ shell: "sleep 65" }, { text: "At last." }]);
  const helper = { command: process.execPath, args: [BIN, "serve", "mcp", "--mode", "allow-all"], env };
  const turns = [];
  for (const caller of CALLERS) {
    const t = await realAgent(caller);
    trust(t);
    const turn = t.turn(await t.start({ mcpServers: { helper } }), [delegate({ prompt: "Go." }), { text: "Done." }]);
    turns.push(turn.then(() => t.lastRequest().toolResults));
  }
  expect(await Promise.all(turns)).toEqual(CALLERS.map(() => [expect.stringContaining("At last.")]));
});

test("Codex, which clears its servers' environment, cannot pass the limit on depth", async () => {
  const t = await realAgent("codex");
  const place = { cwd: t.cwd, env: t.options().env };
  const args = ["mcp", ...flagsOf(t), "--mode", "allow-all"];
  // The stored server asks for more levels than the first one leaves it.
  const variables = Object.entries(place.env).flatMap(([name, value]) => ["--env", `${name}=${value}`]);
  const stored = [process.execPath, BIN, "serve", ...args, "--max-depth", "9"];
  expect((await reins(["mcp", "add", "helper", "-a", "codex", ...variables, "--", ...stored], place).done).code).toBe(
    0,
  );
  // Codex would not wait for a server that is slow to start.
  const config = join(t.home, ".codex/config.toml");
  writeFileSync(config, readFileSync(config, "utf8").replace("[mcp_servers.helper]", "$&\nrequired = true"));
  const level = ({ userTexts }) => Number(/Level (\d)/.exec(userTexts.join())[1]);
  const reply = (request) =>
    request.toolResults.length > 0
      ? { text: `Heard: ${request.toolResults[0]}` }
      : delegate({ prompt: `Level ${level(request) + 1}` });
  t.model.play([{ reply, times: 8 }]);
  const server = serve(FULL ? [...args, "--max-depth", "2"] : args, place);
  const { structuredContent } = await server.request("tools/call", {
    name: "delegate",
    arguments: { prompt: "Level 1" },
  });
  expect(t.model.requests.map(level), structuredContent.answer).toEqual(FULL ? [1, 2, 2, 1] : [1, 1]);
  expect(structuredContent.answer).toContain("may not delegate further");
});

test("a cancelled call stops the delegate and its command, and gets no reply", async () => {
  const t = await realAgent("codex");
  t.write({ "family.sh": FAMILY_SCRIPT });
  t.model.play([{ shell: "./family.sh" }]);
  const server = serve(["mcp", ...flagsOf(t), "--mode", "allow-all"], { cwd: t.cwd, env: t.options().env });
  server.write({ id: "call", method: "tools/call", params: { name: "delegate", arguments: { prompt: "Go on." } } });
  const pids = await familyPids(t.cwd);
  expect(descendants(server.child.pid)).toContain(pids[0]);
  server.notify("notifications/cancelled", { requestId: "call" });
  await until(() => !pids.some(isAlive));
  expect(await server.request("ping", {})).toEqual({});
  expect([await server.end(), server.frames.length]).toEqual([0, 1]);
});
