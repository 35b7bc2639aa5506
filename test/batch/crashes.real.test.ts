import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runBatch } from "../../src/batch/index.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { journalOf, jsonLines, numbered, repository } from "../support/batch.ts";
import { git, realAgent, scratch, until, writeFiles } from "../support/bench.ts";
import { reins } from "../support/cli.ts";
import { FULL } from "../support/matrix.ts";
import { quickToStart } from "../support/quick-start.ts";

const AGENTS = ["claude", "codex", "pi"];
const JOBS = FULL ? 24 : 9;

test(`${JOBS} jobs on three real CLIs finish, though the runner is killed twice`, async () => {
  // Every other reply ends a turn, however the requests of the jobs interleave. The check sends back a job that got no work.
  const model = await startScriptedModel(
    Array.from({ length: 500 }, () => [{ shell: "echo done >> work.txt" }, { text: "Done." }]).flat(),
  );
  onTestFinished(model.close);
  const setUps = await Promise.all(AGENTS.map(async (agent) => quickToStart(await model.options(agent))));
  const [, codex, pi] = setUps.map(({ env }) => env.HOME);
  const env = Object.assign({}, ...setUps.map((one) => one.env));
  writeFiles(pi, { ".codex/config.toml": readFileSync(join(codex, ".codex/config.toml"), "utf8") });
  const repos = [repository(), repository()];
  const rows = numbered(JOBS).map(({ id }, index) => `${id},${AGENTS[index % 3]},${repos[index % 2]}`);
  const cwd = scratch({ "jobs.csv": `id,agent,cwd\n${rows.join("\n")}\n` });
  const state = join(cwd, "state");
  const flags = [
    "--mode",
    "allow-all",
    "--worktree",
    "--verify",
    "test -f work.txt",
    "--verify-retries",
    "30",
    "--max-cost",
    "50",
  ];
  const start = () =>
    reins(["batch", "jobs.csv", "--prompt", "Do {id}.", ...flags, "-j", "3", "--state", state, "--json"], { cwd, env });
  const ofType = (wanted) =>
    existsSync(join(state, "journal.jsonl")) ? journalOf(state).filter(({ type }) => type === wanted) : [];

  for (const finished of FULL ? [5, 14] : [2, 5]) {
    const runner = start();
    await until(() => ofType("end").length >= finished && journalOf(state).at(-1).type === "cost", 200_000);
    runner.child.kill("SIGKILL");
    await runner.done;
  }
  const { code, stdout, stderr } = await start().done;
  expect(code, stdout + stderr).toBe(0);
  const [jobs, journal] = [jsonLines(stdout), journalOf(state)];
  const ids = numbered(JOBS)
    .map(({ id }) => id)
    .sort();
  expect([
    jobs.map(({ id }) => id).sort(),
    ofType("end")
      .map(({ job }) => job)
      .sort(),
  ]).toEqual([ids, ids]);
  for (const { id, branch, result } of jobs) {
    expect([journal.findLast(({ job }) => job === id).type, result.agent]).toEqual(["end", AGENTS[id.slice(3) % 3]]);
    expect(git(repos[id.slice(3) % 2], "show", `${branch}:work.txt`)).toContain("done");
  }
  const sessions = ofType("session").map(({ sessionId }) => sessionId);
  expect(new Set(sessions).size, "an interrupted session is resumed").toBeLessThan(sessions.length);
  const sum = (list) => list.reduce((total, { costUsd }) => total + costUsd, 0);
  expect(sum(jobs)).toBeCloseTo(sum(ofType("cost")), 9);
  expect(Number(/(\d+) of \1 done · \$(.*)/.exec(stderr)[2])).toBeCloseTo(sum(jobs), 3);
  expect(repos.map((repo) => git(repo, "status", "--porcelain"))).toEqual(["", ""]);
}, 400_000);

test("a scripted 429 on a real CLI pauses and then completes, and the cap stops new work", async () => {
  const t = await realAgent("codex");
  t.model.play([{ error: { status: 429 } }]);
  const onProgress = ({ type }) => type === "paused" && t.model.play([{ text: "Done.", times: "forever" }]);
  const prices = { "gpt-5.5": { inputUsdPerMillion: 1000, outputUsdPerMillion: 0 } };
  const batch = await runBatch(numbered(4), {
    ...t.options(),
    prompt: "Go.",
    concurrency: 1,
    state: scratch(),
    maxCostUsd: 0.2,
    prices,
    onProgress,
  });
  expect(batch).toMatchObject({ completed: 2, costUsd: 0.2, stoppedBy: { code: "budget_exceeded" } });
  expect(Array.from(batch.jobs(), ({ attempts }) => attempts.length)).toEqual([2, 1, 0, 0]);
});
