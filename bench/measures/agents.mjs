// What reins adds to the real CLIs, which run against the scripted model.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { query } from "@anthropic-ai/claude-agent-sdk";
import { Codex } from "@openai/codex-sdk";
import { loadDriver } from "../../dist/api/registry.js";
import { ask, startSession } from "../../dist/index.js";
import { systemTable } from "../../dist/process/process-table.js";
import { startScriptedModel } from "../../dist/testing/index.js";
import { agentsBin } from "../../scripts/commands.mjs";
import { here, interleaved, median, timed } from "../method.mjs";

const AGENTS = ["claude", "codex", "opencode", "copilot", "pi", "gemini", "claude-terminal"];
const HELLO = [{ text: "Hello.", times: "forever" }];

async function withAgent(agent, steps, work) {
  const model = await startScriptedModel(steps);
  const cwd = mkdtempSync(join(tmpdir(), "reins-bench-"));
  execFileSync("git", ["init", "-q"], { cwd });
  try {
    await work({ ...(await model.options(agent)), cwd });
  } finally {
    await model.close();
    rmSync(cwd, { recursive: true, force: true });
  }
}

const sdkOptions = ({ cwd, env }) => ({
  cwd,
  env,
  pathToClaudeCodeExecutable: join(agentsBin, "claude"),
  // The same prompt, settings and frames as the others get.
  systemPrompt: { type: "preset", preset: "claude_code" },
  settingSources: ["user", "project", "local"],
  includePartialMessages: true,
});

async function untilResult(messages) {
  for (let next = await messages.next(); next.value.type !== "result"; ) next = await messages.next();
}

export function first(report) {
  return withAgent("claude", HELLO, async (options) => {
    const { cwd, env } = options;
    const ms = await interleaved(21, {
      raw: () => timed(() => once(spawn("claude", ["-p", "Hi."], { cwd, env, stdio: "ignore" }), "exit")),
      reins: () => timed(() => ask("Hi.", options)),
      sdk: () =>
        timed(async () => {
          for await (const _ of query({ prompt: "Hi.", options: sdkOptions(options) }));
        }),
    });
    report("first turn on Claude Code, to its exit: times claude -p", ms.ratio("reins", "raw"), "×", 1.1);
    report("  the Claude SDK", ms.ratio("sdk", "raw"), "×");
  });
}

export async function further(report) {
  await withAgent("claude", HELLO, async (options) => {
    const session = await startSession(options);
    const prompts = new PassThrough({ objectMode: true });
    const messages = query({ prompt: prompts, options: sdkOptions(options) });
    const prompt = { type: "user", message: { role: "user", content: "Hi." }, parent_tool_use_id: null };
    // Each waits for the other's agent to finish what it does after a turn.
    const ms = await interleaved(61, {
      reins: () => delay(100).then(() => timed(() => session.send("Hi.").result)),
      sdk: () => delay(100).then(() => timed(() => prompts.write(prompt) && untilResult(messages))),
    });
    messages.close();
    await session.close();
    report("a further turn on Claude Code: times its SDK", ms.ratio("reins", "sdk"), "×", 1);
  });
  await withAgent("codex", HELLO, async (options) => {
    const session = await startSession(options);
    const codex = new Codex({ codexPathOverride: join(agentsBin, "codex"), env: options.env });
    const thread = codex.startThread({ workingDirectory: options.cwd });
    const ms = await interleaved(21, {
      reins: () => timed(() => session.send("Hi.").result),
      sdk: () => timed(() => thread.run("Hi.")),
    });
    await session.close();
    report("a further turn on Codex: times its SDK", ms.ratio("reins", "sdk"), "×", 0.5);
  });
}

/** The time from the arrival of the agent's question, on a pipe or an endpoint, to the gate's decision. */
export async function gate(report) {
  let askedAt;
  const asking = (text) => {
    if (/hook_callback|"preToolUse"|reins:gate|request_permission|"name":"gate"|"callID"|"PreToolUse"/.test(text))
      askedAt = performance.now();
  };
  const watched = (process) => ({
    ...process,
    launch: (request) =>
      process.launch({ ...request, onFrame: (frame) => [asking(JSON.stringify(frame)), request.onFrame(frame)] }),
    serve: (handler) => process.serve((request) => [asking(JSON.stringify(request.body)), handler(request)][1]),
  });
  const steps = [...Array.from({ length: 21 }, (_, index) => ({ shell: `touch file-${index}` })), ...HELLO];
  for (const agent of AGENTS) {
    const driver = await loadDriver(agent);
    const { open } = driver;
    driver.open = (options, host) => open(options, { ...host, process: watched(host.process) });
    const samples = [];
    const onEvent = ({ decision }) => decision === "allow" && samples.push(performance.now() - askedAt);
    await withAgent(agent, steps, (options) =>
      ask("Go on.", { ...options, permissions: { allow: ["bash(touch *)"] }, onEvent }),
    );
    report(`the gate, for one call on ${agent}`, median(samples), "ms", 25);
    driver.open = open;
  }
}

export async function orphans(report) {
  const script =
    "(trap '' TERM; sleep 600) & a=$!; setsid sleep 600 & echo $$ $a $! > pids.tmp; mv pids.tmp pids; wait";
  for (const agent of AGENTS) {
    await withAgent(agent, [{ shell: "sh family.sh" }, ...HELLO], async (options) => {
      writeFileSync(join(options.cwd, "family.sh"), script);
      const args = [
        here("../test/fixtures/host.mjs"),
        JSON.stringify({ ...options, permissions: { mode: "allow-all" } }),
      ];
      const host = spawn(process.execPath, args, { env: {}, stdio: "ignore" });
      while (!existsSync(join(options.cwd, "pids"))) await delay(20);
      const children = systemTable.list().flatMap(({ pid, parent }) => (parent === host.pid ? pid : []));
      const pids = [...readFileSync(join(options.cwd, "pids"), "utf8").split(" ").map(Number), ...children];
      host.kill("SIGKILL");
      const ms = await timed(async () => {
        while (pids.some((pid) => systemTable.get(pid))) await delay(10);
      });
      report(`from SIGKILL of the host until nothing is left of ${agent}`, ms / 1000, "s", 3);
    });
  }
}

/** A start, and the round trips of trivial commands, with the sandbox and without. */
export async function sandbox(report) {
  const step = { reply: () => next.shift() ?? { text: "Done." }, times: "forever" };
  let next = [];
  for (const agent of AGENTS) {
    await withAgent(agent, [step], async (given) => {
      const options = { ...given, permissions: { mode: "allow-all" }, trustProject: false };
      const starting = (more) => async () => {
        let session;
        const ms = await timed(async () => (session = await startSession({ ...options, ...more })));
        await session.close();
        return ms;
      };
      const start = await interleaved(5, { plain: starting({}), confined: starting({ sandbox: true }) });
      const sessions = [await startSession(options), await startSession({ ...options, sandbox: true })];
      const [plain, confined] = sessions.map((session) => async () => {
        next = [{ shell: "true" }];
        return timed(() => session.send("Go on.").result);
      });
      const trip = await interleaved(15, { plain, confined });
      // Each entry of a home folder is a mount.
      for (let entry = 0; entry < 60; entry++) writeFileSync(join(given.env.HOME, `entry-${entry}`), "");
      const crowded = await interleaved(15, { plain, confined });
      await Promise.all(sessions.map((session) => session.close()));
      report(`a start of ${agent}: times that without a sandbox`, start.ratio("confined", "plain"), "×", 2.5);
      report(
        `  a turn with one trivial command, which takes ${Math.round(trip.plain)} ms without`,
        trip.ratio("confined", "plain"),
        "×",
        1.6,
      );
      report("  the same with 60 more entries in the home folder", crowded.ratio("confined", "plain"), "×", 1.6);
    });
  }
}
