// The demo itself, on a package that is already built.
import { stripVTControlCharacters, styleText } from "node:util";
import { table } from "../dist/cli/terminal/output.js";
import { detectAgents } from "../dist/index.js";
import { commandLine, repair } from "./demo-scene.mjs";

const colour = process.stdout.isTTY && !process.env.NO_COLOR;
const say = (text = "", style) => process.stdout.write(`${style && colour ? styleText(style, text) : text}\n`);

/** Shows one agent's repair, and returns whether it worked, with the figures of the run's footer. */
async function show(agent) {
  say(`\n$ ${commandLine(agent)}`, "bold");
  let shown = "";
  const repaired = await repair(agent, colour, (text) => {
    shown += text;
    process.stdout.write(text);
  });
  const footer = stripVTControlCharacters(shown).trimEnd().split("\n").at(-1);
  const patterns = [/^((\d+m )?[\d.]+ ?s)/, /([\d,]+) in\b/, /([\d,]+) out\b/, /((about )?\$[\d.]+)/];
  const figures = patterns.map((pattern) => pattern.exec(footer)?.[1] ?? "not reported");
  return { repaired, row: [agent, repaired ? "repaired" : "FAILED", ...figures] };
}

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
for (const agent of choice === "all" ? known : [choice]) runs.push(await show(agent));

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
