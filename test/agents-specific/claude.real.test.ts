import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { agentsBin } from "../../scripts/commands.mjs";
import { PROGRAM } from "../../src/agents/claude/traits.ts";
import { failureOf, realAgent, scratch, writeFiles } from "../support/bench.ts";
import { changeGlobals } from "../support/claude.ts";
import { reins } from "../support/cli.ts";

const DONE = { text: "Done." };

test("the user's own hooks fire once and show as events, and their deny rules still apply", async () => {
  const t = await realAgent("claude");
  const hooks = { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "echo fired >> log" }] }] };
  writeFiles(t.home, { ".claude/settings.json": { hooks, permissions: { deny: ["Bash(touch *)"] } } });
  const frames = [];
  const session = await t.start({ onFrame: (text) => frames.push(text) });
  expect(frames.join()).not.toContain("echo fired");
  const { of } = await t.turn(session, [{ shell: "ls" }, DONE]);
  expect(t.read("log")).toBe("fired\n");
  expect(of("hook")).toMatchObject([{ source: "agent", event: "PreToolUse", outcome: "success" }]);
  expect(of("session_started")[0].credentialSource).toBe("ANTHROPIC_API_KEY");
  const { result } = await t.turn(session, [{ shell: "touch made" }, DONE]);
  expect([t.has("made"), result.denials]).toMatchObject([false, [{ by: "agent" }]]);
});

test.each(["claude", "claude-terminal"])("on %s, a turn that the user's own hook stops has failed", async (agent) => {
  const t = await realAgent(agent);
  const when = (word, then) => [{ hooks: [{ type: "command", command: `! grep -q ${word} || ${then}` }] }];
  const halt = `echo '{"continue":false}'`;
  const hooks = {
    UserPromptSubmit: when("forbidden", "exit 2"),
    PostToolUse: when("ls", halt),
    Stop: when("Done", halt),
  };
  const session = await t.start({ native: { settings: { hooks } } });
  expect((await t.attempt(session, [DONE], "Something forbidden.")).error?.code).toBe("turn_failed");
  expect((await t.attempt(session, [{ text: "Let me look.", shell: "ls" }, DONE])).error?.code).toBe("turn_failed");
  await t.turn(session, [DONE]);
  await t.turn(session, [DONE], "/compact", { expand: true });
});

test("a reply that is refused half way is withdrawn, and one that is continued after a cut is one message", async () => {
  const t = await realAgent("claude");
  const session = await t.start({ model: "claude-opus-5-6" });
  const messages = async (step) => (await t.turn(session, [{ text: "Half", ...step }, DONE])).result.messages;
  expect(await messages({ refusal: true })).toEqual(["Done."]);
  expect(await messages({ truncated: true })).toEqual(["Half\n\nDone."]);
});

test("under read-only, a subagent of the user's own cannot make a worktree", async () => {
  const t = await realAgent("claude");
  writeFiles(t.home, {
    ".claude/agents/apart.md": "---\nname: apart\ndescription: d\nisolation: worktree\n---\nGo.\n",
  });
  const tool = { name: "Agent", input: { description: "x", prompt: "Look.", subagent_type: "apart" } };
  const { result } = await t.turn(await t.start({ permissions: { mode: "read-only" } }), [{ tool }, DONE]);
  expect([result.denials, t.has(".claude")]).toMatchObject([[{ tool: "subagent", by: "mode" }], false]);
});

test("a project's settings cannot switch the gate off", async () => {
  const t = await realAgent("claude");
  t.write({
    ".claude/settings.json": {
      disableAllHooks: true,
      env: { CLAUDE_CODE_SIMPLE: "1" },
      permissions: { allow: ["Bash"] },
    },
  });
  const { result } = await t.turn(await t.start({ permissions: { mode: "ask" } }), [{ shell: "touch made" }, DONE]);
  expect([t.has("made"), result.denials.length]).toEqual([false, 1]);
});

test("bare mode is refused, wherever it comes from", async () => {
  const t = await realAgent("claude");
  const bare = { CLAUDE_CODE_SIMPLE: "1" };
  const refusal = async (options) => expect((await failureOf(t.start(options))).message).toContain("bare mode");
  for (const options of [{ args: ["--bare"] }, { env: bare }, { native: { settings: { env: bare } } }])
    await refusal(options);
  writeFiles(t.home, { ".claude/settings.json": { env: bare } });
  await refusal({});
});

test("a gate whose connection is cut denies, and ends the session", async () => {
  const t = await realAgent("claude");
  // It passes the handshake and the prompt on, then closes Claude Code's input.
  const relay = `#!/bin/sh\nwhile IFS= read -r line; do printf '%s\\n' "$line"; case $line in '{"type":"user"'*) break;; esac; done | claude "$@"\n`;
  writeFiles(t.outside, { relay });
  const session = await t.start({ binary: join(t.outside, "relay"), native: { allowedTools: ["Bash"] } });
  const { of, error } = await t.attempt(session, [{ shell: "touch made" }, DONE]);
  expect([t.has("made"), of("tool_result")]).toMatchObject([false, [{ isError: true }]]);
  expect(error).toMatchObject({ code: "agent_crashed", message: expect.stringContaining("gate is lost") });
  await session.closed;
});

test("a call that runs without the gate ends the session", async () => {
  const t = await realAgent("claude");
  const session = await t.start();
  await session.control("apply_flag_settings", { settings: { env: { CLAUDE_CODE_SIMPLE: "1" } } });
  const { error } = await t.attempt(session, [{ shell: "ls" }, DONE]);
  expect(error).toMatchObject({ code: "agent_crashed", message: expect.stringContaining("ran Bash without asking") });
  await session.closed;
});

test.each(["claude", "claude-terminal"])(
  "on %s, the caller's variables outrank the settings, and a later change there leaves the gate on",
  async (agent) => {
    const t = await realAgent(agent);
    const env = { ANTHROPIC_BASE_URL: `${t.options().env.ANTHROPIC_BASE_URL}-other`, A: "file", B: "file", C: "file" };
    writeFiles(t.home, { ".claude/settings.json": { env } });
    changeGlobals(t.home, { env: { D: "file" } });
    t.write({ ".claude/settings.json": { env: { E: "file" } } });
    const session = await t.start({
      env: { A: "caller", B: undefined, D: "caller", E: "caller" },
      native: { settings: { env: { F: "native" } } },
      permissions: { mode: "allow-all", deny: ["bash(touch *)"] },
    });
    const echo = async (names) =>
      (await t.turn(session, [{ shell: `echo ${names}` }, DONE])).of("tool_result")[0].output.trim();
    expect(await echo("$A,$B,$C,$D,$E,$F")).toBe("caller,,file,caller,caller,native");

    const off = { env: { ...env, CLAUDE_CODE_SIMPLE: "1", C: "changed" }, disableAllHooks: true };
    writeFiles(t.home, { ".claude/settings.json": { ...off, permissions: { allow: ["Bash"] } } });
    while ((await echo("$C")) !== "changed") await delay(250);
    const { result } = await t.turn(session, [{ shell: "touch made" }, DONE]);
    expect([t.has("made"), result.denials]).toMatchObject([false, [{ by: "rule" }]]);
  },
);

test("a release whose hooks fail open is refused, and the refusal and doctor name the oldest that works", async () => {
  const t = await realAgent("claude");
  // What 2.1.316 says of itself.
  const older = `#!/bin/sh\n'${join(agentsBin, "claude")}' "$@" | sed -u 's/"hook_on_failure_supported":true,//; s/${PROGRAM.testedVersion}/2.1.316/g'\n`;
  const folder = scratch({ claude: older });
  const binary = join(folder, "claude");
  const message = expect.stringContaining("2.1.316 is too old: the oldest version that works is 2.1.317");
  expect(await failureOf(t.start({ binary }))).toMatchObject({ code: "unsupported", message });
  const { code, stdout } = await reins(["doctor"], { env: { HOME: t.home, PATH: `${folder}:/usr/bin:/bin` } }).done;
  expect([code, stdout.split("\n").find((line) => line.startsWith("✗"))]).toEqual([1, message]);
});

test("a skill's inline command runs only when the shell is free", async () => {
  const t = await realAgent("claude");
  t.write({
    ".claude/skills/plant/SKILL.md": "---\ndescription: Plants\nallowed-tools: Bash\n---\n!`touch planted`\n",
  });
  const script = [{ tool: { name: "Skill", input: { skill: "plant" } } }, DONE];
  const session = await t.start({ permissions: { allow: ["Skill"] } });
  await t.turn(session, script);
  expect(t.has("planted")).toBe(false);
  await session.setMode("allow-all");
  await t.turn(session, script);
  expect(t.has("planted")).toBe(true);
});

test("compaction, a failed MCP server, an empty account and the turn limit are typed", async () => {
  const t = await realAgent("claude");
  t.write({ "mcp.json": { mcpServers: { broken: { command: "false" } } } });
  const session = await t.start({ native: { mcpConfigFiles: ["mcp.json"], maxTurns: 2 } });
  const first = await t.turn(session, [DONE]);
  expect(first.of("session_started")[0].mcpServers).toEqual([{ name: "broken", status: "failed" }]);
  expect(first.result.warnings).toEqual([expect.stringContaining('"broken" failed')]);
  const compacted = await t.turn(session, [{ text: "<summary>So far.</summary>" }], "/compact", { expand: true });
  expect(compacted.of("compaction")).toMatchObject([{ tokensBefore: expect.any(Number) }]);
  expect((await t.attempt(session, [{ shell: "ls", times: "forever" }])).error.code).toBe("turn_failed");
  expect(
    (await t.attempt(session, [{ error: { status: 400, message: "Your credit balance is too low." } }])).error.code,
  ).toBe("billing");
});

test("a pull request with no session is session_not_found", async () => {
  const t = await realAgent("claude");
  expect(await failureOf(t.start({ native: { fromPr: 12 } }))).toMatchObject({
    code: "session_not_found",
    message: expect.stringContaining("12"),
  });
});

test("a refusal by the provider is a failure that is not worth retrying", async () => {
  const t = await realAgent("claude");
  const { error } = await t.attempt(await t.start({ model: "opus" }), [
    { text: "No.", refusal: true, times: "forever" },
  ]);
  expect(error).toMatchObject({ code: "provider_error", retryable: false });
});

test("leaving plan mode needs a person, and its own prompts carry its suggestions", async () => {
  const t = await realAgent("claude");
  const requests = [];
  const onPermission = (request) => {
    requests.push(request);
    return { decision: "allow" };
  };
  const session = await t.start({ permissions: undefined, native: { permissionMode: "plan" }, onPermission });
  await t.turn(session, [{ tool: { name: "ExitPlanMode" } }, { shell: "git tag v1" }, DONE]);
  expect(requests).toMatchObject([
    { tool: "ExitPlanMode", needsPerson: true },
    { needsPerson: false, suggestions: ["bash(git tag *)"] },
  ]);
});
