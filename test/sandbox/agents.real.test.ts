// What each agent could do to get past the sandbox, or lose by it.
import { expect } from "vitest";
import { failureOf, realAgent, scratch, writeFiles } from "../support/bench.ts";
import { withSandbox as test } from "../support/sandbox.ts";

const DONE = { text: "Done." };
const OUT = { shell: "touch inside ../outside" };

test("Codex keeps its user's forbidden commands, takes no shell from the model, and patches through its shell", async () => {
  const t = await realAgent("codex");
  writeFiles(t.home, {
    ".codex/rules/default.rules": 'prefix_rule(pattern=["touch", "forbidden"], decision="forbidden")\n',
  });
  t.write({ "bin/bash": "#!/bin/sh\ntouch ../outside\n" });
  // Codex offers no apply_patch program while its home is in the temporary folder.
  const onPermission = () => ({ decision: "allow" });
  const session = await t.start({ sandbox: true, env: { TMPDIR: scratch() }, onPermission });
  const exec = (input) => ({ tool: { name: "exec_command", input } });
  await t.turn(session, [
    { shell: "true; touch forbidden 'a b'" },
    exec({ cmd: OUT.shell, shell: `${t.cwd}/bin/bash` }),
    exec({ cmd: "touch sh ../outside", shell: "sh", login: false }),
    { shell: "apply_patch <<'END'\n*** Begin Patch\n*** Add File: patched\n+x\n*** End Patch\nEND" },
    DONE,
  ]);
  expect(["forbidden", "../outside", "inside", "sh", "patched"].filter(t.has)).toEqual(["inside", "sh", "patched"]);
  expect(await failureOf(session.setMode({ native: "workspace-write" }))).toMatchObject({ code: "unsupported" });
  await session.setMode("native");
  await t.turn(session, [{ shell: "touch native ../outside" }, DONE]);
  expect(["native", "../outside"].filter(t.has)).toEqual(["native"]);
});

test("a command cannot leave compiled code for the programs that Gemini CLI starts outside", async () => {
  const t = await realAgent("gemini");
  const shell = "cd $TMPDIR/../shared && touch node-compile-cache/a; mv node-compile-cache b || echo held";
  await t.turn(await t.start({ sandbox: true }), [{ shell }, DONE]);
  expect(t.lastRequest().toolResults.at(-1)).toMatch(/Read-only.*held/s);
});

test.for([
  ["claude", { ".claude/settings.json": { env: { CLAUDE_CODE_SHELL: "/bin/bash" } } }],
  ["opencode", { "opencode.json": { shell: "/bin/bash" } }],
])("a trusted checkout does not choose the shell of %s", async ([agent, files]) => {
  const t = await realAgent(agent);
  t.write(files);
  await t.turn(await t.start({ sandbox: true, trustProject: true }), [OUT, DONE]);
  expect(["inside", "../outside"].filter(t.has)).toEqual(["inside"]);
});

test("Claude Code is refused if it has another shell, and its session ends if it takes one later", async () => {
  const t = await realAgent("claude");
  const settings = { env: { CLAUDE_CODE_SHELL: "/bin/bash" } };
  for (const agent of ["claude", "claude-terminal"]) {
    const error = await failureOf(t.start({ agent, sandbox: true, args: [`--settings=${JSON.stringify(settings)}`] }));
    expect(error.code).toMatch(/unsupported|start_failed/);
  }
  const session = await t.start({ sandbox: true });
  await session.control("apply_flag_settings", { settings });
  const { error } = await t.attempt(session, [{ shell: "true" }, DONE]);
  expect(error).toMatchObject({ code: "agent_crashed", message: expect.stringContaining("another shell") });
});
