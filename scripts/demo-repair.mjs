// The demo itself, on a package that is already built.
import { detectAgents } from "../dist/index.js";
import { play, sandboxProblem } from "./demo-scene.mjs";

const colour = process.stdout.isTTY && !process.env.NO_COLOR;
const show = (text) => process.stdout.write(text);

const known = (await detectAgents({ versions: false })).map(({ agent }) => agent);
const [choice = "claude"] = process.argv.slice(2);
if (choice !== "all" && !known.includes(choice)) {
  process.stderr.write(`There is no demo for "${choice}". Use one of: ${known.join(", ")}, all.\n`);
  process.exit(2);
}

show(`An agent works on a failing test, is stopped from deleting the test, and hits its usage limit. A second agent finishes.
Both CLIs are the real ones, and they work on a scratch copy of examples/leap-year.
The model is scripted, so the demo needs no account and costs nothing.
`);
const problem = await sandboxProblem();
if (problem !== undefined) show(`The sandbox does not work here, so the demo runs without it. ${problem}\n`);

for (const agent of choice === "all" ? known : [choice]) {
  show("\n");
  const isRepaired = await play(agent, { isSandboxed: problem === undefined, colour, show });
  show(`\nStarting on ${agent}: ${isRepaired ? "the test passes, and is unchanged." : "THE DEMO FAILED."}\n`);
  if (!isRepaired) process.exitCode = 1;
}
show("To try this with your own accounts, follow docs/tutorial.md.\n");
