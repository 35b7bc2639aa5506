import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask } from "../../src/index.ts";
import { listenOnLoopback } from "../../src/wire/loopback.ts";
import { collect, isAlive, scratch, until } from "../support/bench.ts";
import { oddOptions, oddSession } from "../support/odd-agent.ts";

const on = (event, handler) => ({
  [event]: [{ hooks: [{ type: "command", ...(typeof handler === "string" ? { command: handler } : handler) }] }],
});
const prints = (answer) => `echo '${JSON.stringify(answer)}'`;
const decides = (permissionDecision, more) => prints({ hookSpecificOutput: { permissionDecision, ...more } });
const run = (hookSettings, more, prompt = "call make") =>
  ask(prompt, oddOptions({ permissions: { mode: "allow-all" }, hookSettings, ...more }));

test.each([
  ["exits 1", "echo broken >&2; exit 1", "code 1: broken"],
  ["is missing", "./no-such-script", "code 127"],
  ["is killed", "kill -9 $$", "SIGKILL"],
  ["prints half an answer", "echo '{\"a\":'", "not one valid JSON"],
])("a guarding command that %s denies, and an observing one warns", async (_how, command, reason) => {
  expect((await run(on("PreToolUse", command))).denials).toMatchObject([
    { by: "hook", reason: expect.stringContaining(reason) },
  ]);
  expect(await run(on("PostToolUse", command))).toMatchObject({
    denials: [],
    warnings: [expect.stringContaining(reason)],
  });
});

test("a webhook gets only the variables that it lists, and its errors deny", async () => {
  const seen = [];
  const server = await listenOnLoopback(async ({ url, headers }, response) => {
    seen.push(headers["x-values"]);
    response.writeHead(Number(url.slice(1)), { location: "/200" }).end();
  });
  const denials = async (status) => {
    const handler = {
      type: "http",
      url: `${server.url}/${status}`,
      headers: { "x-values": "$A,$B" },
      allowedEnvVars: ["A"],
    };
    return (await run(on("PreToolUse", handler), { env: { A: "1", B: "2" } })).denials.length;
  };
  expect([await denials(200), await denials(500), await denials(307)]).toEqual([0, 1, 1]);
  await server.close();
  expect(await denials(200)).toBe(1);
  expect(seen).toEqual(["1,", "1,", "1,"]);
});

test("a hook can ask for a person but cannot approve, and its change is checked again", async () => {
  expect((await run(on("PreToolUse", decides("ask")))).denials).toMatchObject([{ by: "unattended" }]);
  expect(await run(on("PreToolUse", decides("allow")), { permissions: {} })).toMatchObject({
    denials: [{ by: "unattended" }],
    warnings: [expect.stringContaining("only deny or change")],
  });
  const rewrite = on("PreToolUse", decides("allow", { updatedInput: { command: "rm x" } }));
  expect(JSON.parse((await run(rewrite)).text).updatedInput).toEqual({ command: "rm x" });
  expect((await run(rewrite, { permissions: { mode: "allow-all", deny: ["bash(rm *)"] } })).denials).toMatchObject([
    { by: "rule" },
  ]);
});

test("`if` narrows a hook, and `continue: false` ends the turn", async () => {
  const settings = on("PreToolUse", { command: prints({ continue: false }), if: "Bash(git push *)" });
  expect(await run(settings)).toMatchObject({ status: "completed", denials: [] });
  expect(await run(settings, {}, "call ls && git push")).toMatchObject({
    status: "interrupted",
    denials: [{ by: "hook" }],
  });
});

test("an objection after a call reaches the model, and a Stop hook is told that it has sent the agent back", async () => {
  expect((await run(on("PostToolUse", "echo lint failed >&2; exit 2"))).text).toContain("lint failed");
  const stop = on("Stop", `grep -q '"stop_hook_active":true' || { echo not yet >&2; exit 2; }`);
  expect((await run(stop, {}, "answer First.")).messages).toEqual(["First.", "Feedback from a hook:\nnot yet"]);
});

test("turnEnd sends the agent back a bounded number of times", async () => {
  const result = await run(
    undefined,
    { hooks: { turnEnd: () => ({ decision: "continue", reason: "More" }) } },
    "answer First.",
  );
  expect(result).toMatchObject({ status: "completed", warnings: [expect.stringContaining("5 times")] });
  expect(result.messages).toHaveLength(6);
});

test("text never reaches the hook's shell, and what a hook leaves running ends with the session", async () => {
  const cwd = scratch();
  const hookSettings = on(
    "UserPromptSubmit",
    'cat > "$CLAUDE_PROJECT_DIR/seen"; sleep 600 >/dev/null 2>&1 & echo $! > pid',
  );
  const session = await oddSession({ cwd, hookSettings });
  const prompt = "'\"; touch ran; $(touch ran)";
  await session.send(prompt).result;
  expect(JSON.parse(readFileSync(join(cwd, "seen"), "utf8"))).toMatchObject({
    hook_event_name: "UserPromptSubmit",
    prompt,
    session_id: session.id,
  });
  const pid = Number(readFileSync(join(cwd, "pid"), "utf8"));
  expect([existsSync(join(cwd, "ran")), isAlive(pid)]).toEqual([false, true]);
  await session.close();
  expect(isAlive(pid)).toBe(false);
});

test("an interrupt ends a hook that hangs", async () => {
  const cwd = scratch();
  const turn = (await oddSession({ cwd, hookSettings: on("PreToolUse", "echo $$ > pid; sleep 600") })).send("call ls");
  const pid = await until(() => existsSync(join(cwd, "pid")) && Number(readFileSync(join(cwd, "pid"), "utf8")));
  await turn.interrupt();
  expect((await collect(turn)).result).toMatchObject({ status: "interrupted", denials: [{ tool: "bash" }] });
  await until(() => !isAlive(pid));
});
