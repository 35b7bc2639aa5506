import { expect, test } from "vitest";
import { version } from "../../src/index.ts";
import { scratch } from "../support/bench.ts";
import { BIN, launch, reins } from "../support/cli.ts";
import { ODD_AGENT, oddEnv } from "../support/odd-agent.ts";

const ODD = ["-a", "claude", "--binary", ODD_AGENT];
const place = (more = {}) => ({ cwd: scratch(), ...more, env: { ...oddEnv(), ...more.env } });
const run = (args, more) => reins(args, place(more)).done;

test("help has examples and the exit codes, and --version the version", async () => {
  expect(await run(["ask", "--help"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/--read-only[\s\S]*Examples:[\s\S]*Exit codes:/),
  });
  expect((await run(["--version"])).stdout).toBe(`${version}\n`);
});

test.each([
  [["aks"], "Did you mean ask?"],
  [["ask", "--readonly", "x"], "Did you mean --read-only?"],
  [["ask", "two", "words"], "too many arguments"],
  [["ask", "--timeout", "soon", "x"], "number of seconds"],
  [["ask", "--read-only", "--skip-permissions", "x"], "cannot be used with"],
  [["ask", ...ODD], "prompt is empty"],
  [["ask", ...ODD, "--prompt", "x", "y"], "given twice"],
  [["ask", "-a", "codx", "x"], 'Did you mean "codex"?'],
  [["ask", ...ODD, "--mode", "edits", "x"], '--mode: cannot be "edits"'],
  [["ask", ...ODD, "--fork", "x"], "Give --resume or --continue-session"],
  [["ask", ...ODD, "--cwd", "missing", "x"], "is not a directory"],
  [["ask", ...ODD, "--hooks", "missing.json", "x"], "missing.json does not exist"],
  [["ask", "-a", "codex", "--from-pr", "1", "x"], "only with --agent claude"],
  [["ask", "-a", "codex", "--binary", "./none", "x"], "not an executable file"],
])("%j starts nothing", async (args, message) => {
  expect(await run(args)).toEqual({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("the agent is the only one installed, and among none or several a script is told what to do", async () => {
  const script = `#!/bin/sh\nexec '${process.execPath}' '${ODD_AGENT}'\n`;
  const withInstalled = (names, env) =>
    run(["ask", "Hi."], { env: { PATH: scratch(Object.fromEntries(names.map((name) => [name, script]))), ...env } });
  expect(await withInstalled(["claude"])).toMatchObject({ code: 0, stdout: "Hi.\n" });
  expect(await withInstalled([])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("npm install -g @openai/codex"),
  });
  expect(await withInstalled(["claude", "codex"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("installed: claude, codex"),
  });
  expect((await withInstalled(["claude", "codex"], { REINS_AGENT: "claude" })).code).toBe(0);
});

test("stdin is the prompt, is appended to it, or is left unread with a warning", async () => {
  const input = "\ufeffpiped\r\n";
  expect((await run(["ask", ...ODD], { input })).stdout).toBe("piped\n");
  expect((await run(["ask", ...ODD, "--prompt-from-stdin", "Given"], { input })).stdout).toBe("Given\n\npiped\n");
  const loop = await launch(
    "sh",
    ["-c", 'echo unread | { "$@"; cat; }', "sh", process.execPath, BIN, "ask", ...ODD, "Given"],
    place(),
  ).done;
  expect(loop).toMatchObject({ stdout: "Given\nunread\n", stderr: expect.stringContaining("--prompt-from-stdin") });
  expect((await run(["ask", ...ODD, "Given"], { input: "" })).stderr).not.toContain("warning");
});

test("--json gives a result for a failed start too, and a timeout exits 124", async () => {
  const failed = await run(["ask", ...ODD, "--json", "x"], { env: { ODD_START: "bad-flag" } });
  expect([failed.code, JSON.parse(failed.stdout)]).toMatchObject([
    1,
    { status: "failed", error: { code: "start_failed" } },
  ]);
  expect(await run(["ask", ...ODD, "--timeout", "0.5", "silence"])).toMatchObject({ code: 124, stdout: "" });
});

test("send marks what it does not know and neutralises escapes, and events prints lines unchanged", async () => {
  expect((await run(["send", ...ODD, "noise"])).stdout).toMatch(
    /not a frame: Welcome![\s\S]*unrecognised frame: from_the_future/,
  );
  expect((await run(["send", ...ODD, "terminal-escapes"])).stdout).toBe("␛]0;title␇␛[2Jtext\n");
  expect((await run(["events", ...ODD, "noise"])).stdout).toContain(
    'Welcome!\nnull\n[1]\n{"type":"from_the_future"}\n',
  );
});

test("a closed stdout ends the turn quietly", async () => {
  const line = '{ "$@"; echo "exit $?" >&2; } | head -c 5';
  const { stdout, stderr } = await launch(
    "sh",
    ["-c", line, "sh", process.execPath, BIN, "events", ...ODD, "flood 100000"],
    place(),
  ).done;
  expect([stdout, stderr]).toEqual(['{"typ', "exit 0\n"]);
});

test.each([
  ["One Ctrl-C interrupts the turn", "silence", 1, "Interrupted."],
  ["a second ends an agent that will not stop", "deaf", 2, ""],
])("%s", async (_title, prompt, presses, message) => {
  const { child, done } = reins(["stream", ...ODD, "--no-footer", prompt], place());
  await new Promise((resolve) => child.stdout.once("data", resolve));
  child.kill("SIGINT");
  const again = presses > 1 && setTimeout(() => child.kill("SIGINT"), 1000);
  const { code, stderr } = await done;
  clearTimeout(again);
  expect([code, stderr.trim()]).toEqual([130, message]);
});
