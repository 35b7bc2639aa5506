import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { findProgram } from "../../scripts/programs.mjs";
import { isAlive, realAgent, scratch, until, writeFiles } from "../support/bench.ts";
import { commandFolder, launch, reins } from "../support/cli.ts";
import { descendants, FAMILY_SCRIPT, familyPids } from "../support/processes.ts";

const USAGE = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100 };
const TURN = [
  { text: "Looking.", shell: "echo printed", usage: USAGE },
  { text: "Done.", usage: USAGE },
];
const jsonLines = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

async function bench() {
  const t = await realAgent("claude-terminal");
  const { env } = t.options();
  const run = (steps, args, more = {}) => {
    t.model.play(steps);
    return reins(["pty", ...args], { cwd: t.cwd, ...more, env: { ...env, ...more.env } });
  };
  return { ...t, env, run };
}

test("prints a turn with a tool call in each format, from an oddly named folder behind a link", async () => {
  const t = await bench();
  const cwd = join(t.outside, "my café_dir");
  mkdirSync(cwd);
  symlinkSync(cwd, join(t.outside, "link"));
  const configDir = scratch({ ".claude.json": t.read(join(t.home, ".claude.json")) });
  const print = async (...args) => {
    const all = ["--cwd", join(t.outside, "link"), "--allowedTools", "Bash", "Read", ...args, "Run it."];
    const { code, stdout, stderr } = await t.run(TURN, all, { env: { CLAUDE_CONFIG_DIR: configDir } }).done;
    expect([code, stderr]).toEqual([0, ""]);
    return stdout;
  };

  expect(await print("-p")).toBe("Looking.\n\nDone.\n");
  const result = JSON.parse(await print("-p", "--output-format", "json"));
  expect(result).toMatchObject({
    type: "result",
    subtype: "success",
    is_error: false,
    api_error_status: null,
    num_turns: 1,
    result: "Looking.\n\nDone.",
    stop_reason: "end_turn",
    terminal_reason: "completed",
    permission_denials: [],
    usage: { input_tokens: 1200, cache_read_input_tokens: 800, cache_creation_input_tokens: 0, output_tokens: 200 },
    total_cost_usd: expect.closeTo(0.00684, 9),
  });

  const { session_id } = result;
  expect(jsonLines(await print("-p", "--resume", session_id, "--output-format=stream-json"))).toMatchObject([
    { type: "system", subtype: "init", cwd, session_id },
    { type: "assistant", session_id, uuid: expect.any(String), message: { content: [{ text: "Looking." }] } },
    { type: "assistant", timestamp: expect.any(String), message: { content: [{ name: "Bash" }] } },
    { type: "user", message: { content: [{ type: "tool_result" }] }, tool_use_result: { stdout: "printed" } },
    { type: "assistant", message: { content: [{ text: "Done." }] } },
    { ...result, duration_ms: expect.any(Number), uuid: expect.any(String) },
  ]);

  const copied = await print("--continue", "--session-jsonl");
  const transcript = readdirSync(configDir, { recursive: true }).find((path) => path.endsWith(`${session_id}.jsonl`));
  expect(t.read(join(configDir, transcript))).toContain(copied);
  const kinds = jsonLines(copied).map(({ type, subtype }) => subtype ?? type);
  expect(kinds.filter((kind) => /^(user|assistant|turn_duration)$/.test(kind))).toEqual(
    "user assistant assistant user assistant turn_duration".split(" "),
  );
});

test("takes many turns from stream-json, each as text, and reports a call that nobody could approve", async () => {
  const t = await bench();
  const prompts = ["keep\tthis tab", Array.from({ length: 40 }, (_, line) => `Line ${line}`).join("\n"), "!touch ran"];
  const input = prompts.map((content) => JSON.stringify({ type: "user", message: { role: "user", content } }));
  const steps = [{ text: "One." }, { text: "Two." }, { shell: "touch ran" }, { text: "Three." }];
  const args = ["-p", "--permission-mode", "manual", "--input-format", "stream-json", "--output-format", "json"];
  const { code, stdout } = await t.run(steps, args, { input: `\ufeff${input.join("\r\n\r\n")}` }).done;
  expect([code, t.has("ran")]).toEqual([0, false]);
  expect(jsonLines(stdout)).toMatchObject([
    { result: "One." },
    { result: "Two." },
    { result: "Three.", permission_denials: [{ tool_name: "Bash", tool_input: { command: "touch ran" } }] },
  ]);
  expect(t.model.requests.slice(0, 3).map(({ userTexts }) => userTexts.at(-1).trimStart())).toEqual(prompts);
});

test("an API error exits 1, an untrusted folder is named, and a timeout exits 2 with no process left", async () => {
  const t = await bench();
  const failed = await t.run([{ error: { status: 400 } }], ["-p", "--output-format=json", "Go."]).done;
  expect(failed).toMatchObject({ code: 1, stderr: expect.stringContaining("400") });
  expect(JSON.parse(failed.stdout)).toMatchObject({ is_error: true, api_error_status: 400 });

  const env = { CLAUDE_CODE_SANDBOXED: undefined };
  const untrusted = await t.run([], ["-p", "--raw-pty-log", "screen.log", "Go."], { env }).done;
  expect(untrusted).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("folder is not trusted") });
  expect(t.read("screen.log")).toContain("\x1b[");

  t.write({ "family.sh": FAMILY_SCRIPT });
  const slow = t.run(
    [{ shell: "./family.sh" }],
    ["-p", "--permission-mode=manual", "--allowedTools=Bash", "--timeout", "12", "Go."],
  );
  const pids = [...(await familyPids(t.cwd)), ...descendants(slow.child.pid)];
  expect(await slow.done).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("--timeout") });
  expect(pids.filter(isAlive)).toEqual([]);
});

test.each([
  [["--output-format", "json", "Go."], "--output-format needs -p"],
  [["-p", "--session-jsonl", "Go."], "cannot be used with"],
  [["-p", "--freshness-interval", "5", "Go."], "only in the relay"],
  [["--freshness-message", "Hi"], "needs --freshness-interval"],
  [["-p", "--timeout", "0", "Go."], "above 0"],
  [["-p", "--resume"], "needs a session's id"],
  [["-p", "--modle", "opus", "Go."], "--modle is not a flag"],
  [["-p", " "], "empty"],
  [["-p", "--claude-bin", "/no/such/claude", "Go."], "--claude-bin"],
  [["--cwd", "/no/such/folder"], "not a directory"],
])("%j exits 1 and names the cause", async (args, cause) => {
  const outcome = await reins(["pty", ...args], { env: { HOME: scratch() } }).done;
  expect(outcome).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
});

test("without the PTY package, terminal mode says what to install and the rest works", async () => {
  const t = await bench();
  const copy = scratch({ "package.json": readFileSync(join(root, "package.json"), "utf8"), "node_modules/.keep": "" });
  cpSync(join(root, "dist"), join(copy, "dist"), { recursive: true });
  for (const name of readdirSync(join(root, "node_modules")).filter((one) => one !== "@lydell"))
    symlinkSync(join(root, "node_modules", name), join(copy, "node_modules", name));
  const run = (...args) => launch(process.execPath, [join(copy, "dist/cli/bin.js"), ...args], t).done;
  for (const args of [["pty"], ["pty", "-p", "Go."], ["ask", "-a", "claude-terminal", "Go."]])
    expect((await run(...args)).stderr).toContain("npm install @lydell/node-pty");
  t.model.play([{ text: "Headless." }]);
  expect((await run("ask", "-a", "claude", "Go.")).stdout).toBe("Headless.\n");
});

const withTmux = test.runIf(findProgram("tmux"));

/** Runs a shell line in a tmux server of its own. */
function inTmux(t, line) {
  const env = { ...t.env, LANG: "C.UTF-8", PATH: `${commandFolder()}:${t.env.PATH}` };
  const socket = join(scratch(), "tmux");
  const tmux = (...args) => execFileSync("tmux", ["-S", socket, "-f", "/dev/null", ...args], { env, encoding: "utf8" });
  const after = `echo "exit $?"; stty -a | grep -o -- '-\\?icanon'; read _`;
  tmux("new-session", "-d", "-x", "100", "-y", "40", "-c", t.cwd, "sh", "-c", `${line}; ${after}`);
  onTestFinished(({ task }) => {
    if (task.result?.state === "fail") process.stderr.write(tmux("capture-pane", "-p"));
    tmux("kill-server");
  });
  return { tmux, shows: (pattern) => until(() => pattern.test(tmux("capture-pane", "-p"))) };
}

withTmux(
  "in tmux the relay shows the screen, takes keys, follows a resize, and keeps fresh but not into a dialog",
  async () => {
    const t = await bench();
    t.model.play([{ shell: "touch asked" }, { text: "The answer.", times: "forever" }]);
    const { tmux, shows } = inTmux(
      t,
      "reins pty --permission-mode manual --freshness-interval 0.4 --freshness-max-iterations 2 --freshness-message Wake",
    );
    const woken = () => t.lastRequest().userTexts.filter((text) => text === "Wake").length;
    const quiet = () => new Promise((resolve) => setTimeout(resolve, 2500));
    await shows(/Do you want to proceed/);
    await quiet();
    expect([t.has("asked"), t.model.requests.length]).toEqual([false, 1]);
    tmux("send-keys", "Enter");
    await until(() => t.has("asked") && woken() === 2);
    await shows(/^─{100}$/m);
    tmux("resize-window", "-x", "70");
    await shows(/^─{70}\n❯/m);
    await quiet();
    expect([woken(), t.model.requests.length]).toEqual([2, 3]);
    tmux("send-keys", "/exit", "Enter");
    await shows(/exit 0\nicanon/);
  },
);

test("a freshness message waits until Claude Code has taken up the one before, and is idle again", async () => {
  const t = await bench();
  writeFiles(t.cwd, {
    // It stays in each state for many intervals after a message has come, and reports how many came.
    "slow.cjs": `#!${process.execPath}
      const { mkdirSync, writeFileSync } = require("node:fs");
      const { setTimeout: sleep } = require("node:timers/promises");
      const folder = (process.env.CLAUDE_CONFIG_DIR ?? process.env.HOME + "/.claude") + "/sessions";
      let typed = "";
      process.stdin.setRawMode(true).on("data", (keys) => (typed += keys));
      const count = () => typed.split("Wake").length - 1;
      (async () => {
        mkdirSync(folder, { recursive: true });
        const counts = [];
        for (const [step, [status, due]] of [["idle", 1], ["busy", 1], ["waiting", 1], ["idle", 2]].entries()) {
          const state = { pid: process.pid, startedAt: Date.now(), status, statusUpdatedAt: step };
          writeFileSync(folder + "/" + process.pid + ".json", JSON.stringify(state));
          while (count() < due) await sleep(20);
          await sleep(400);
          counts.push(count());
        }
        process.stdout.write(counts.join(), () => process.exit());
      })();`,
  });
  const args = ["--claude-bin", "./slow.cjs", "--freshness-interval", "0.05", "--freshness-message", "Wake"];
  expect(await t.run([], args).done).toMatchObject({ code: 0, stdout: "1,1,1,2" });
});

test("the relay passes on flags, signals and the exit code", async () => {
  const t = await bench();
  t.write({ "echo.sh": '#!/bin/sh\nprintf "<%s>" "$@"; exit 7\n' });
  const args = ["--new-flag", "--resume", "--model", "opus", "--", "-a prompt"];
  const echoed = await t.run([], args, { env: { CLAUDE_BIN: "./echo.sh" } }).done;
  expect(echoed).toMatchObject({ code: 7, stdout: "<--new-flag><--resume><--model=opus><--><-a prompt>" });

  const relay = t.run([], []);
  await until(() => relay.seen.stdout.includes("❯"));
  relay.child.kill("SIGTERM");
  expect((await relay.done).code).toBe(143);
});

withTmux("the relay restores the terminal after a kill", async () => {
  const t = await bench();
  t.write({ "killed.sh": "#!/bin/sh\nprintf '\\033[?25l'; kill -9 $$\n" });
  const { tmux, shows } = inTmux(t, "reins pty --claude-bin ./killed.sh");
  await shows(/exit 137\nicanon/);
  expect(tmux("display-message", "-p", "#{cursor_flag}")).toBe("1\n");
});
