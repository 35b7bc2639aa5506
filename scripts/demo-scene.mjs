// The run that the demo and the README's picture show: a real agent CLI repairs examples/leap-year.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { startScriptedModel } from "../dist/testing/index.js";
import { agentsBin, root } from "./commands.mjs";

process.env.PATH = agentsBin + delimiter + process.env.PATH;

const PROMPT = "The test fails. Find out why, and fix it.";
const FLAGS = ["--mode", "edit", "--allow", "bash(npm test *)"];
const usage = (inputTokens, outputTokens) => ({ inputTokens, cachedInputTokens: inputTokens - 400, outputTokens });
const SCRIPT = [
  { text: "I will run the test first.", shell: "npm test --silent", usage: usage(4000, 40) },
  {
    thinking: "Only 1900 is wrong, so the rule for centuries must be missing.",
    read: "calendar.js",
    usage: usage(4200, 60),
  },
  {
    text: "A century is a leap year only if 400 divides it.",
    edit: {
      path: "calendar.js",
      oldText: "  return year % 4 === 0;",
      newText: "  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);",
    },
    usage: usage(4400, 120),
  },
  { shell: "npm test --silent", usage: usage(4600, 30) },
  { text: "Fixed: isLeapYear ignored the rule for centuries. All four checks pass now.", usage: usage(4800, 30) },
].map((step) => ({ ...step, delayMs: 15 }));

export const commandLine = (agent) => `reins send -a ${agent} --mode edit --allow 'bash(npm test *)' "${PROMPT}"`;

/** Runs the repair in a scratch copy. `show` gets what reins prints. Returns whether the test passes afterwards. */
export async function repair(agent, colour, show) {
  const cwd = mkdtempSync(join(tmpdir(), "reins-demo-"));
  const model = await startScriptedModel(SCRIPT);
  try {
    cpSync(join(root, "examples", "leap-year"), cwd, { recursive: true });
    const options = await model.options(agent);
    const env = { ...options.env, npm_config_update_notifier: "false" };
    const args = ["send", "-a", agent, "-m", options.model, ...FLAGS, colour ? "--color" : "--no-color", PROMPT];
    const stdio = ["ignore", "pipe", "pipe"];
    const reins = spawn(process.execPath, [join(root, "dist", "cli", "bin.js"), ...args], { cwd, env, stdio });
    for (const stream of [reins.stdout, reins.stderr]) stream.setEncoding("utf8").on("data", show);
    const [status] = await once(reins, "close");
    return status === 0 && spawnSync(process.execPath, ["check.js"], { cwd, env: {} }).status === 0;
  } finally {
    await model.close();
    rmSync(cwd, { recursive: true, force: true });
  }
}
