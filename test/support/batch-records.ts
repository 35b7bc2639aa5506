const at = (seconds) => new Date(Date.UTC(2026, 0, 5, 9, 0, seconds)).toISOString();

/** A completed job, with only the fields that release 0.1.0 had. */
export const record = (id, more = {}, [start, seconds] = [0, 10]) => ({
  id,
  status: "completed",
  agent: "claude",
  result: { text: "Done." },
  attempts: [{ startedAt: at(start), endedAt: at(start + seconds) }],
  durationMs: seconds * 1000,
  ...more,
});

export const failure = (message, code = "verify_failed") => ({
  status: "failed",
  error: { code, message, retryable: false },
});

export function batchOf(records, more = {}) {
  const count = (wanted) => records.filter(({ status }) => status === wanted).length;
  const totals = { total: records.length, completed: count("completed"), failed: count("failed"), running: 0 };
  return { state: "/srv/batches/esm", ...totals, costUsd: 0, jobs: () => records, ...more };
}

const checked = (output) => failure(`The check \`npm test\` exited with code 1.\n\n> test\n${output}\n2 failing`);
const missing = (name, line) => checked(`\x1b[31mError\x1b[0m: Cannot find module '/srv/${name}/a.js' (line ${line})`);
const FAILURES = {
  "web@codex": missing("web", 3),
  "cli@codex": missing("cli", 41),
  "cli@claude": checked("TypeError: require is not a function"),
  "docs@codex": failure("A call needed approval. To let it run, allow: bash(npm install)", "approval_needed"),
};

/** Four repositories on two agents. */
export const COMPARED = ["api", "web", "cli", "docs"].flatMap((job, index) =>
  ["claude", "codex"].map((agent, column) => {
    const id = `${job}@${agent}`;
    const fields = {
      agent,
      comparison: { job, agent },
      prompt: `Move @acme/${job} to ESM`,
      repo: `/srv/repos/${job}`,
      branch: `reins/esm/${job}-${agent}`,
      costUsd: [1.5, 0.25][column],
      diffstat: { files: 2, insertions: [10, 30][column], deletions: 4 },
      diff: `diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -1,3 +1,2 @@\n-const fs = require("fs");\n--- a rule\n+import fs from "node:fs";\n run();\n`,
    };
    return record(id, { ...fields, ...FAILURES[id] }, [index * 40, [60, 30][column]]);
  }),
);
