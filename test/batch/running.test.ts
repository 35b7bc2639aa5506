import { appendFileSync, cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { batchReport, readBatch, runBatch } from "../../src/batch/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { journalOf, jsonLines, numbered, onFake, repository } from "../support/batch.ts";
import { failureOf, git, isAlive, scratch, until } from "../support/bench.ts";
import { reins, terminal } from "../support/cli.ts";
import { FAMILY_SCRIPT, familyPids } from "../support/processes.ts";

const DONE = { text: "Done." };
const ALL = { permissions: { mode: "allow-all" } };
const statuses = (batch) =>
  Object.fromEntries(Array.from(batch.jobs(), ({ id, status, error }) => [id, error?.code ?? status]));

/** Options whose jobs run one at a time, through one script. */
function inTurn(steps, more) {
  const fake = fakeAgent(steps);
  return { fake, options: onFake([], { ...fake.options, concurrency: 1, ...more }) };
}

test("a second run skips what is finished, and retries failures only when told to", async () => {
  const { fake, options } = inTurn([DONE, { shell: "make" }, DONE, { error: { status: 400 }, times: 1 }]);
  const first = await runBatch(numbered(3), options);
  expect(statuses(first)).toEqual({ job0: "completed", job1: "approval_needed", job2: "provider_error" });
  fake.play([{ ...DONE, times: "forever" }]);
  expect(await runBatch(numbered(4), options)).toMatchObject({ total: 4, completed: 2, failed: 2 });
  expect(await runBatch(numbered(4), { ...options, retryFailed: true })).toMatchObject({
    completed: 4,
    costUsd: 0.0012,
  });
  expect(fake.prompts.join(" ")).toBe("Do job0. Do job1. Do job2. Do job3. Do job1. Do job2.");
});

test("each job works in a worktree, is verified and committed, and the checkout stays as it was", async () => {
  const cwd = repository({ "pkg/a.txt": "old\n" });
  writeFileSync(join(cwd, ".git/hooks/pre-commit"), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  const value = '$(touch pwned) "; touch pwned #';
  const { fake, options } = inTurn(
    [
      DONE,
      { write: { path: "a.txt", content: value } },
      DONE,
      { write: { path: "b.txt", content: "kept" } },
      { ...DONE, times: 2 },
    ],
    {
      ...ALL,
      cwd: join(cwd, "pkg"),
      worktree: true,
      verify: 'echo "wanted {value}"; test "$(cat a.txt)" = {value}',
      verifyRetries: 1,
    },
  );
  const [good, bad] = (
    await runBatch(
      [
        { id: "../a b", value },
        { id: "b", value },
      ],
      options,
    )
  ).jobs();
  expect(fake.prompts[1]).toContain(`exited with code 1. wanted ${value}`);
  expect([good.status, bad.error.code, fake.prompts.length]).toEqual(["completed", "verify_failed", 4]);
  expect(good.diff).toContain(`-old\n+${value}`);
  expect([git(cwd, "show", `${good.branch}:pkg/a.txt`), git(cwd, "show", `${bad.branch}:pkg/b.txt`)]).toEqual([
    value,
    "kept",
  ]);
  expect(git(cwd, "diff", "--name-only", "main", good.branch)).toBe("pkg/a.txt\n");
  expect([git(cwd, "status", "--porcelain", "--branch"), readFileSync(join(cwd, "pkg/a.txt"), "utf8")]).toEqual([
    "## main\n",
    "old\n",
  ]);
});

test("a job with a repo is cloned, and its branch is pushed back", async () => {
  const repo = repository();
  const options = onFake([{ write: { path: "new.txt", content: "new" } }, DONE], ALL);
  const [pushed, missing] = (
    await runBatch(
      [
        { id: "a", repo },
        { id: "b", repo: join(repo, "none") },
      ],
      { ...options, concurrency: 1 },
    )
  ).jobs();
  expect([git(repo, "show", `${pushed.branch}:new.txt`), missing.error.code]).toEqual(["new", "git_failed"]);
});

test("a rate limit pauses that agent until its reset, and the job is resumed", async () => {
  const events = [];
  const { fake, options } = inTurn([{ error: { status: 429, retryAfterMs: 500 }, times: 1 }, DONE, DONE], {
    onProgress: (event) => events.push(event),
  });
  const [first, second] = (await runBatch(numbered(2), options)).jobs();
  const { until: reset } = events.find(({ type }) => type === "paused");
  expect([first.status, second.status, first.attempts[1].startedAt >= reset]).toEqual(["completed", "completed", true]);
  expect(fake.prompts[1]).toMatch(/interrupted.*Do job0\./s);
  expect(
    new Set(journalOf(options.state).flatMap(({ job, sessionId }) => (job === "job0" && sessionId) || [])).size,
  ).toBe(1);
});

test("a bad key stops the batch and fails no job", async () => {
  const { fake, options } = inTurn([DONE, { error: { status: 401 } }]);
  const stopped = await runBatch(numbered(3), options);
  expect([stopped.stoppedBy.code, stopped.failed, statuses(stopped).job2]).toEqual(["auth", 0, "pending"]);
  fake.play([DONE, DONE]);
  expect((await runBatch(numbered(3), options)).completed).toBe(3);
});

test("the cap stops new work, also in the next run, until it is raised", async () => {
  const options = onFake([DONE], { concurrency: 1, maxCostUsd: 0.0005 });
  for (const _run of [1, 2])
    expect(await runBatch(numbered(5), options)).toMatchObject({
      completed: 2,
      failed: 0,
      costUsd: 0.0006,
      stoppedBy: { code: "budget_exceeded" },
    });
  expect(await runBatch(numbered(5), { ...options, maxCostUsd: 1 })).toMatchObject({ completed: 5, costUsd: 0.0012 });
});

test("the cap also stops jobs that run side by side, each within one model call", async () => {
  const batch = await runBatch(numbered(4), onFake([{ read: "none", times: "forever" }], { maxCostUsd: 0.01 }));
  expect([batch.stoppedBy.code, batch.failed]).toEqual(["budget_exceeded", 0]);
  expect(batch.costUsd).toBeLessThanOrEqual(0.01 + 4 * 0.0002);
});

test("a journal cut at any byte loses only its last line, and a damaged or newer one is refused", async () => {
  const options = onFake([DONE], { concurrency: 1 });
  await runBatch(numbered(2), options);
  const path = join(options.state, "journal.jsonl");
  const whole = readFileSync(path, "utf8");
  for (let cut = 0; cut < whole.length; cut += 29) {
    writeFileSync(path, whole.slice(0, cut));
    const kept = whole.slice(0, cut + 1).match(/"type":"end".*\n/g)?.length ?? 0;
    let started = 0;
    await runBatch(numbered(2), { ...options, onProgress: ({ type }) => type === "job_started" && started++ });
    expect([started, (await readBatch(options.state)).completed]).toEqual([2 - kept, 2]);
  }
  for (const [from, to, cause] of [
    ['{"type":"start"', "{", ":3 is damaged"],
    ['"formatVersion":2', '"formatVersion":3', "Update reins"],
  ]) {
    writeFileSync(path, whole.replace(from, to));
    expect(await failureOf(runBatch(numbered(2), options))).toMatchObject({
      code: "invalid_file",
      message: expect.stringContaining(cause),
    });
  }
});

test("a stored journal of format 1 opens whole", async () => {
  const state = scratch();
  cpSync(new URL("../fixtures/formats/journal-1.jsonl", import.meta.url), join(state, "journal.jsonl"));
  const batch = await readBatch(state);
  expect(batch).toMatchObject({ total: 3, completed: 1, failed: 0, costUsd: 0.75, stoppedBy: { code: "aborted" } });
  expect([...batch.jobs()]).toMatchObject([
    {
      id: "a",
      status: "completed",
      result: { text: "Done." },
      branch: "reins/old/a",
      diff: "+x",
      costUsd: 0.5,
      durationMs: 3000,
    },
    { id: "b", status: "interrupted", sessionId: "s2", result: null },
    { id: "c", status: "pending" },
  ]);
});

test("the model's text stays text in the report", async () => {
  const text = '</pre><script>alert(1)</script><img src=x onerror="alert(1)">';
  const options = onFake([{ write: { path: "a", content: text } }, { text }], {
    ...ALL,
    cwd: repository(),
    worktree: true,
  });
  const page = batchReport(await runBatch([{ id: text }], options));
  expect(page).not.toMatch(/<script>alert|<img|src="/);
  expect(page).toContain("<pre>&#60;/pre&#62;&#60;script&#62;alert(1)");
});

function commandLine(steps, jobs = "id\na\nb\nc\n") {
  const cwd = scratch({ "jobs.csv": jobs, "family.sh": FAMILY_SCRIPT });
  const play = (next) => writeFileSync(join(cwd, "script.json"), JSON.stringify({ formatVersion: 1, steps: next }));
  play(steps);
  const place = { cwd, env: { PATH: process.env.PATH, HOME: scratch() } };
  const line = [
    "batch",
    "jobs.csv",
    "--script",
    "script.json",
    "--prompt",
    "Do {id}.",
    "--skip-permissions",
    "-j",
    "1",
  ];
  return { cwd, play, place, line, start: (...more) => reins([...line, ...more], place) };
}

test("a second runner is refused, Ctrl-C stops cleanly, and the same command goes on", async () => {
  const { cwd, play, place, start } = commandLine([{ shell: "./family.sh" }]);
  expect(await start("--dry-run").done).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^run +a +fake +\. +Do a\.\n/),
  });
  expect(existsSync(join(cwd, ".reins"))).toBe(false);
  const first = start("--json");
  const pids = await familyPids(cwd);
  expect(await start().done).toMatchObject({ code: 2, stderr: expect.stringContaining("Another runner") });
  expect((await reins(["batch", "status"], place).done).stdout).toContain("0 of 3 done · 1 running · 2 to do");
  first.child.kill("SIGINT");
  const { code, stdout } = await first.done;
  expect([code, pids.filter(isAlive), jsonLines(stdout).map(({ status }) => status)]).toEqual([
    130,
    [],
    ["interrupted", "pending", "pending"],
  ]);
  play([DONE]);
  expect(await start().done).toMatchObject({ code: 0, stdout: expect.stringMatching(/^(✓ completed .*Done\.\n){3}$/) });
  expect(jsonLines((await start("--json").done).stdout)).toMatchObject(
    ["a", "b", "c"].map((id) => ({ id, status: "completed", result: DONE })),
  );
  expect(readFileSync((await reins(["batch", "report"], place).done).stdout.trim(), "utf8")).toContain(
    "<pre>Done.</pre>",
  );
  git(cwd, "init", "-q");
  expect(git(cwd, "status", "--porcelain")).not.toContain(".reins");
});

test("after SIGKILL, no attempt starts while a process of the last one lives", async () => {
  // It ignores the guard's SIGTERM, and so outlives its runner by a second.
  const { cwd, play, start } = commandLine(
    [{ shell: "trap '' TERM; echo $$ > pid; while :; do sleep 0.1; done" }],
    "id\na\n",
  );
  const first = start();
  const pid = await until(() => existsSync(join(cwd, "pid")) && Number(readFileSync(join(cwd, "pid"), "utf8")));
  play([{ shell: `ps -o stat= -p ${pid} | grep -v Z > overlap` }, DONE]);
  first.child.kill("SIGKILL");
  await first.done;
  expect([(await start().done).code, readFileSync(join(cwd, "overlap"), "utf8")]).toEqual([0, ""]);
});

test("at a terminal it shows what each job is doing", async () => {
  const { cwd, place } = commandLine([{ shell: "until test -e go; do sleep 0.1; done" }, DONE]);
  const screen = terminal("reins batch jobs.csv --script script.json --prompt Go --skip-permissions -j 2", place);
  await screen.shows(/● b +fake .* bash until test[\s\S]*0 of 3 done · 2 running · 1 to do/);
  appendFileSync(join(cwd, "go"), "");
  await screen.shows(/3 of 3 done[\s\S]*exit 0/);
});
