import { join } from "node:path";
import { expect, test } from "vitest";
import { collect, failureOf, isAlive, realAgent, scratch, until, writeFiles } from "../support/bench.ts";
import { changeGlobals } from "../support/claude.ts";
import { png } from "../support/images.ts";
import { FAMILY_SCRIPT, familyPids } from "../support/processes.ts";

const DONE = { text: "Done." };
const terminal = () => realAgent("claude-terminal");

test("names each start screen and its cure, and answers none", async () => {
  const t = await terminal();
  const failure = async (options) => {
    const error = await failureOf(t.start(options));
    expect(error.code).toBe("start_failed");
    return error.message;
  };
  const before = t.read(join(t.home, ".claude.json"));
  expect(await failure({ env: { CLAUDE_CODE_SANDBOXED: undefined } })).toMatch(/folder is not trusted.*Run "claude"/);
  expect(t.read(join(t.home, ".claude.json"))).not.toContain('"hasTrustDialogAccepted": true');
  expect(await failure({ env: { ANTHROPIC_API_KEY: "another-key-of-some-length" } })).toContain("API key");
  writeFiles(t.home, { ".claude.json": before });
  changeGlobals(t.home, { hasCompletedOnboarding: false });
  expect(await failure()).toContain("onboarding");
  expect(t.model.requests).toEqual([]);
});

test("runs nothing when its hooks are off or cannot reach the gate", async () => {
  const t = await terminal();
  // Each case takes ten seconds of silence, so they run side by side.
  const bare = failureOf((await terminal()).start({ args: ["--bare"] }));
  writeFiles(t.home, { ".claude/settings.json": { allowedHttpHookUrls: [], permissions: { allow: ["Bash"] } } });
  const session = await t.start();
  const { error } = await t.attempt(session, [{ shell: "touch ran" }, DONE]);
  expect(error).toMatchObject({ code: "agent_crashed", message: expect.stringContaining("allowedHttpHookUrls") });
  expect([t.has("ran"), t.model.requests]).toEqual([false, []]);
  expect((await bare).message).toContain("hooks that carry the gate are off");
  await session.closed;
});

test("runs a command that ends in &, and ends the session when the gate is cut off during a turn", async () => {
  const t = await terminal();
  const session = await t.start();
  const { of } = await t.turn(session, [{ shell: "sleep 771 >/dev/null 2>&1 &" }, DONE]);
  expect(of("tool_result")).toMatchObject([{ isError: false }]);
  const cutOff = () => {
    writeFiles(t.home, { ".claude/settings.json": { allowedHttpHookUrls: [] } });
    return { shell: "true" };
  };
  const { error } = await t.attempt(session, [{ reply: cutOff }, { shell: "sleep 0.3", times: "forever" }]);
  expect(error).toMatchObject({ code: "agent_crashed", message: expect.stringContaining("a call of Bash") });
  await session.closed;
});

test("delivers a prompt as it is, warns of changed whitespace, and refuses any other change", async () => {
  const t = await terminal();
  writeFiles(t.cwd, { "a.png": png(1).toString("latin1") });
  const session = await t.start();
  const lines = Array.from({ length: 40 }, (_, line) => `Line ${line} 世界 ${"word ".repeat(line)}@nobody a.png`);
  for (const prompt of ["First.", lines.join("\n"), join(t.cwd, "a.png")]) {
    expect((await t.turn(session, [DONE], prompt)).result.warnings).toEqual([]);
    expect(t.lastRequest().userTexts.at(-1)).toBe(prompt);
  }
  for (const [prompt, sent] of [
    ["!touch ran", " !touch ran"],
    ["a\tb\r\nc\\", "a    b\nc\\"],
  ]) {
    expect((await t.turn(session, [DONE], prompt)).result.warnings).toEqual([expect.stringContaining("whitespace")]);
    expect(t.lastRequest().userTexts.at(-1)).toBe(sent);
  }
  const requests = t.model.requests.length;
  for (const prompt of ["\x1b[201~\r!touch ran\r", "exit", " /help", `${lines.join("\n")} soft\u00adhyphen`]) {
    expect((await t.attempt(session, [DONE], prompt)).error?.code, prompt).toBe("unsupported");
  }
  // Nothing of a refused prompt is left in the box.
  await t.turn(session, [DONE], "Last.");
  expect([t.model.requests.length, t.lastRequest().userTexts.at(-1), t.has("ran")]).toEqual([
    requests + 1,
    "Last.",
    false,
  ]);
});

test("an interrupt stops a background subagent, and a dialog fails the turn instead of holding it", async () => {
  const t = await terminal();
  t.write({ "family.sh": FAMILY_SCRIPT });
  const session = await t.start();
  const subagent = { prompt: "Do the slow job.", steps: [{ shell: "./family.sh" }, DONE], background: true };
  t.model.play([{ subagent }, { text: "Waiting.", times: "forever" }]);
  const turn = session.send("Go on.");
  const [command] = await familyPids(t.cwd);
  await turn.interrupt();
  expect((await collect(turn)).result).toMatchObject({ status: "interrupted", warnings: [] });
  await until(() => !isAlive(command));

  expect((await t.attempt(session, [DONE], "/help", { expand: true })).error.message).toContain("dialog");
  expect((await t.turn(session, [DONE], "Last.")).result.messages).toEqual(["Done."]);
  expect(t.lastRequest().userTexts.at(-1)).toBe("Last.");
});

test("finds the transcript after a resume from another folder, and keeps the caller's own hooks", async () => {
  const t = await terminal();
  const first = await t.start();
  await t.turn(first, [{ text: "First." }]);
  await first.close();
  const settings = { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: `touch '${t.cwd}/hooked'` }] }] } };
  const second = await t.start({ resume: first.id, cwd: scratch(), native: { settings } });
  const { result } = await t.turn(second, [{ shell: "true" }, { text: "Second." }]);
  expect([result.messages, t.has("hooked")]).toEqual([["Second."], true]);
});
