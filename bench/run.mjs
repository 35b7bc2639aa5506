// Runs the measures, and prints each figure beside its target.
import { availableParallelism, cpus } from "node:os";
import { delimiter } from "node:path";
import { agentsBin } from "../scripts/commands.mjs";
import * as agents from "./measures/agents.mjs";
import * as host from "./measures/host.mjs";
import { jobFolders } from "./measures/job-folders.mjs";
import { reports } from "./measures/reports.mjs";
import { searches } from "./measures/searches.mjs";
import { serving } from "./measures/serving.mjs";
import { sessions } from "./measures/sessions.mjs";
import { snapshots } from "./measures/snapshots.mjs";

process.env.PATH = agentsBin + delimiter + process.env.PATH;
process.env.REINS_OFFLINE = "1";
const words = process.argv.slice(2);
const say = (text) => process.stdout.write(`${text}\n`);

function report(what, value, unit, target) {
  const verdict = target === undefined ? "" : `(at most ${target}: ${value <= target ? "met" : "MISSED"})`;
  say(`  ${what.padEnd(66)}${value.toFixed(2).padStart(9)} ${unit.padEnd(3)}${verdict}`.trimEnd());
}

say(`Node ${process.version}, ${process.platform}, ${availableParallelism()} cores of ${cpus()[0].model}`);
for (const [name, measure] of Object.entries({
  ...host,
  jobFolders,
  reports,
  searches,
  serving,
  sessions,
  snapshots,
  ...agents,
})) {
  if (words.length > 0 && !words.includes(name)) continue;
  say(name);
  await measure(report);
}
