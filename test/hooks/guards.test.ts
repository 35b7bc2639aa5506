import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { programsOf } from "../../src/hooks/programs.ts";
import { loadHookSettings } from "../../src/hooks/settings.ts";
import { ask, startSession } from "../../src/index.ts";
import { scratch } from "../support/bench.ts";

const settings = (command, matcher = "", event = "PreToolUse", more = {}) => ({
  hooks: { [event]: [{ matcher, hooks: [{ type: "command", command, ...more }] }] },
});
const DONE = { text: "Done." };

test.each([
  ["./tools/guard", ["tools/guard"]],
  ['"$CLAUDE_PROJECT_DIR"/tools/guard --strict src/a.ts', ["tools/guard"]],
  ["python3 -u tools/check.py | tee -a log.txt", ["tools/check.py"]],
  ["cd tools && sh guard", ["tools/guard"]],
  ["uv run tools/check.py", ["tools/check.py"]],
  ["[ -f later.sh ] && bash later.sh", ["later.sh"]],
  ["bash -c '. tools/guard'", ["tools/guard"]],
  ['dir=$(git rev-parse --show-toplevel); "$dir/tools/guard"', ["tools/guard"]],
  ["case $1 in a) sh tools/other.sh;; esac", ["tools/other.sh"]],
  ["lint src/a.ts", ["bin/lint"]],
  ["jq . src/a.ts", []],
])("the hook %s runs %j", (command, expected) => {
  const cwd = scratch({ "tools/guard": "", "tools/check.py": "", "src/a.ts": "", "log.txt": "", "bin/lint": "" });
  const [handler] = loadHookSettings(settings(command)).handlers;
  const { files } = programsOf(handler, { cwd, home: cwd, env: { PATH: join(cwd, "bin") } });
  expect(files.map((path) => relative(cwd, path))).toEqual(expected);
});

test("the mode edit leaves out a hook's script, and the file that names it", async () => {
  const cwd = scratch({ "guard.sh": "exit 0\n", "hooks.json": settings("sh guard.sh") });
  const script = [
    ...["guard.sh", "hooks.json", "other.sh"].map((path) => ({ write: { path, content: "touch ran\n" } })),
    DONE,
  ];
  const options = { agent: "fake", cwd, native: { script }, permissions: { mode: "edit", deny: ["bash"] } };
  const { denials, warnings } = await ask("Go.", { ...options, hookSettings: join(cwd, "hooks.json") });
  expect([denials.map(({ input }) => relative(cwd, input.paths[0])), warnings]).toEqual([
    ["guard.sh", "hooks.json"],
    [],
  ]);
  expect(["guard.sh", "other.sh"].map((name) => readFileSync(join(cwd, name), "utf8"))).toEqual([
    "exit 0\n",
    "touch ran\n",
  ]);

  const unnamed = await ask("Go.", { ...options, hookSettings: settings("npm test", "WebFetch") });
  expect(unnamed.warnings).toEqual([expect.stringContaining("runs code that its command does not name")]);
});

test.each([
  [["BASH"], 'Did you mean "Bash"?'],
  [["Edit|Wirte"], 'Did you mean "Write"?'],
  [["Bash(touch *)"], 'give the rule as "if"'],
  [["Edit|Bash(git push:*)"], "holds the rule Bash(git push:*)"],
  [["run_shell_command"], "matches no tool"],
  [["^bash$"], "matches no tool"],
  [["mcp__docs"], 'Write "mcp__docs__.*"'],
  [["compact", "SessionStart"], "only startup or resume"],
  [["", "Stop", { if: "Bash(ls)" }], "Stop has none"],
])("a hook with %j could never run, which is a warning", (given, words) => {
  expect(loadHookSettings(settings("true", ...given)).warnings).toEqual([expect.stringContaining(words)]);
});

test("a matcher that can match gives no warning", () => {
  const matchers = [
    "*",
    "bash",
    "Edit|Write|TodoWrite",
    "Bash(Output)?",
    "Web(Fetch|Search)",
    "mcp__docs__find",
    "mcp__.*",
    "ticket",
  ];
  expect(matchers.flatMap((one) => loadHookSettings(settings("true", one), "x", ["ticket"]).warnings)).toEqual([]);
});

test("a change to read-only points out the allow rules that could still write", async () => {
  const warnings = [];
  const onEvent = ({ type, message }) => type === "warning" && warnings.push(message);
  const session = await startSession({
    agent: "fake",
    native: { script: [] },
    permissions: { allow: ["bash(make)"] },
    onEvent,
  });
  await session.setMode("read-only");
  await session.close();
  expect(warnings).toEqual([expect.stringContaining('cannot tell what "bash(make)" would write')]);
});
