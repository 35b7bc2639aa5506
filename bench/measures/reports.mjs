import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runBatch } from "../../dist/batch/index.js";
import { here, probe } from "../method.mjs";

const JOBS = 2000;
const HUNK =
  '@@ -1,2 +1,2 @@\n-const { a } = require("./a");\n+import { a } from "./a.js";\n run(() => a < 1); // → b\n';
const DIFF = HUNK.repeat(3000).slice(0, 200_000);

/** The journal of a run on the fake agent. Each job is then given the largest diff that a journal keeps. */
async function largeBatch() {
  const state = mkdtempSync(join(tmpdir(), "reins-bench-"));
  const jobs = Array.from({ length: JOBS }, (_, index) => ({ id: `job${index}` }));
  await runBatch(jobs, { agent: "fake", native: { script: [{ text: "x".repeat(2000) }] }, prompt: "Do {id}.", state });
  const journal = join(state, "journal.jsonl");
  const entries = readFileSync(journal, "utf8").trim().split("\n");
  writeFileSync(journal, "");
  for (const entry of entries.map((line) => JSON.parse(line)))
    appendFileSync(journal, `${JSON.stringify(entry.type === "end" ? { ...entry, diff: DIFF } : entry)}\n`);
  return state;
}

export async function reports(report) {
  const state = await largeBatch();
  for (const name of ["report.html", "report.csv"]) {
    const command = [here("../dist/cli/bin.js"), "batch", "report", "--state", state, "-o", join(state, name)];
    const start = performance.now();
    const megabytes = await probe("--require", here("probes/memory-at-exit.cjs"), ...command);
    report(`${name} of 2,000 jobs with diffs of 200 kB: peak memory`, megabytes, "MB", 300);
    report("  time", (performance.now() - start) / 1000, "s");
    report("  size", statSync(join(state, name)).size / 1e6, "MB");
  }
  rmSync(state, { recursive: true });
}
