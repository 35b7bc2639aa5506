// The demo itself, on a package that is already built.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { styleText } from "node:util";
import { table } from "../dist/cli/output.js";
import { detectAgents } from "../dist/index.js";
import { startScriptedModel } from "../dist/testing/index.js";
import { agentsBin, root } from "./commands.mjs";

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

const colour = process.stdout.isTTY && !process.env.NO_COLOR;
const say = (text = "", style) => process.stdout.write(`${style && colour ? styleText(style, text) : text}\n`);
const commandLine = (agent) => `reins send -a ${agent} --mode edit --allow 'bash(npm test *)' "${PROMPT}"`;

/** Runs the repair in a scratch copy, and returns whether the test passes afterwards, with the run's footer. */
async function repair(agent) {
  const cwd = mkdtempSync(join(tmpdir(), "reins-demo-"));
  const model = await startScriptedModel(SCRIPT);
  try {
    cpSync(join(root, "examples", "leap-year"), cwd, { recursive: true });
    const options = await model.options(agent);
    const env = {
      ...options.env,
      TERM: process.env.TERM,
      NO_COLOR: process.env.NO_COLOR,
      npm_config_update_notifier: "false",
    };
    say(`\n$ ${commandLine(agent)}`, "bold");
    const args = [join(root, "dist", "cli", "bin.js"), "send", "-a", agent, "-m", options.model, ...FLAGS, PROMPT];
    const reins = spawn(process.execPath, args, { cwd, env, stdio: ["ignore", "inherit", "pipe"] });
    let notes = "";
    reins.stderr.setEncoding("utf8").on("data", (text) => {
      notes += text;
      say(text.trimEnd(), "dim");
    });
    const [status] = await once(reins, "close");
    const repaired = status === 0 && spawnSync(process.execPath, ["check.js"], { cwd, env: {} }).status === 0;
    const figure = (pattern) => pattern.exec(notes.trimEnd().split("\n").at(-1))?.[1] ?? "not reported";
    const figures = [/^([\d.]+ s)/, /([\d,]+) in\b/, /([\d,]+) out\b/, /((about )?\$[\d.]+)/].map(figure);
    return { repaired, row: [agent, repaired ? "repaired" : "FAILED", ...figures] };
  } finally {
    await model.close();
    rmSync(cwd, { recursive: true, force: true });
  }
}

process.env.PATH = agentsBin + delimiter + process.env.PATH;
const known = (await detectAgents({ versions: false })).map(({ agent }) => agent);
const [choice = "claude"] = process.argv.slice(2);
if (choice !== "all" && !known.includes(choice)) {
  process.stderr.write(`There is no demo for "${choice}". Use one of: ${known.join(", ")}, all.\n`);
  process.exit(2);
}

say("The agent CLI is the real one, and it really runs the test and edits a scratch copy of examples/leap-year.");
say(
  "The model is scripted: its replies and token counts are written in advance, so this needs no account and costs nothing.",
);
const runs = [];
for (const agent of choice === "all" ? known : [choice]) runs.push(await repair(agent));

say();
for (const line of table([
  ["agent", "outcome", "time", "tokens in", "tokens out", "cost"],
  ...runs.map(({ row }) => row),
]))
  say(line);
say(
  "\nTo run the same with your own account, log in to the agent, install reins (see the README), and run this in a copy of examples/leap-year:",
);
say(`  ${commandLine(choice === "all" ? "<agent>" : choice)}`, "bold");
if (!runs.every(({ repaired }) => repaired)) process.exitCode = 1;
