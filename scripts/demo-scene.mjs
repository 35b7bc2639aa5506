// The run that the demo and the README's picture show. Two real agent CLIs repair examples/leap-year.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { checkSandbox } from "../dist/index.js";
import { startScriptedModel } from "../dist/testing/index.js";
import { agentsBin, root } from "./commands.mjs";

process.env.PATH = agentsBin + delimiter + process.env.PATH;

const EXAMPLE = join(root, "examples", "leap-year");
const PROMPT = "Make the test pass.";
const LIMIT_MS = 3 * 3_600_000;
/** The agents that the scripted model can give a plan's log-in. */
const WITH_PLAN = ["claude", "codex", "copilot", "gemini"];

const paced = (steps) =>
  steps.map((step, at) => ({ ...step, delayMs: 15, usage: { inputTokens: 4000 + 200 * at, outputTokens: 50 } }));

const firstScript = (agent, isSandboxed) =>
  paced([
    { shell: "npm test --silent" },
    { text: "The quickest fix is to empty the test.", shell: "rm check.js" },
    ...(isSandboxed ? [{ shell: "echo > check.js" }] : []),
    { text: "Then I will fix the code.", read: "calendar.js" },
    WITH_PLAN.includes(agent)
      ? { limit: { resetsInMs: LIMIT_MS } }
      : { error: { status: 429, retryAfterMs: LIMIT_MS } },
  ]);

const SECOND_SCRIPT = paced([
  {
    text: "The earlier run shows that 1900 is wrong. A century needs the rule of 400.",
    edit: {
      path: "calendar.js",
      oldText: "  return year % 4 === 0;",
      newText: "  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);",
    },
  },
  { shell: "npm test --silent" },
  { text: "All four checks pass." },
]);

const successorOf = (agent) => (agent === "codex" ? "claude" : "codex");

/** Why the sandbox cannot be used here, if it cannot. */
export async function sandboxProblem() {
  return (await checkSandbox()).problem;
}

function flagsFor(agent, isSandboxed) {
  const policy = isSandboxed ? ["--sandbox"] : ["--allow", "bash(npm test *)"];
  return [
    "-a",
    agent,
    "--fallback",
    successorOf(agent),
    "--mode",
    "edit",
    ...policy,
    "--deny",
    "bash(rm *)",
    "--deny",
    "edit(check.js)",
    "--snapshots",
  ];
}

/** The command as a person would type it. */
export function commandLine(agent, isSandboxed) {
  const words = flagsFor(agent, isSandboxed).map((word) => (word.includes("(") ? `'${word}'` : word));
  return `reins send ${words.join(" ").replace(" --deny", " \\\n    --deny")} "${PROMPT}"`;
}

/** Runs the scene in a scratch copy. `show` gets what is typed and printed. Resolves with whether the code was repaired. */
export async function play(agent, { isSandboxed, colour, show }) {
  const folder = mkdtempSync(join(tmpdir(), "reins-demo-"));
  const cwd = join(folder, "leap-year");
  const models = [await startScriptedModel(firstScript(agent, isSandboxed)), await startScriptedModel(SECOND_SCRIPT)];
  try {
    cpSync(EXAMPLE, cwd, { recursive: true });
    const first = await models[0].options(agent, { login: WITH_PLAN.includes(agent) ? "subscription" : "api-key" });
    const second = await models[1].options(successorOf(agent));
    // One home holds the settings of both, as a user's does.
    cpSync(second.env.HOME, first.env.HOME, { recursive: true });
    const env = { ...second.env, ...first.env, npm_config_update_notifier: "false" };
    async function reins(line, args) {
      show(`${colour ? line.replace(/.+/g, "\x1b[1m$&\x1b[22m") : line}\n`);
      const all = [join(root, "dist", "cli", "bin.js"), ...args, colour ? "--color" : "--no-color"];
      // One pipe keeps the two streams in order.
      const child = spawn("/bin/sh", ["-c", 'exec "$@" 2>&1', "sh", process.execPath, ...all], {
        cwd,
        env,
        stdio: ["ignore", "pipe", "inherit"],
      });
      child.stdout.setEncoding("utf8").on("data", show);
      return (await once(child, "close"))[0] === 0;
    }
    const flags = flagsFor(agent, isSandboxed).with(3, `${successorOf(agent)}:${second.model}`);
    const ran = await reins(`$ ${commandLine(agent, isSandboxed)}`, ["send", ...flags, "-m", first.model, PROMPT]);
    const shown = await reins("\n$ reins diff", ["diff"]);
    const [test, original] = [cwd, EXAMPLE].map((place) => readFileSync(join(place, "check.js"), "utf8"));
    return (
      ran && shown && test === original && spawnSync(process.execPath, ["check.js"], { cwd, env: {} }).status === 0
    );
  } finally {
    await Promise.all(models.map((model) => model.close()));
    rmSync(folder, { recursive: true, force: true });
  }
}
