import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as z from "zod";
import { findProgram, hasPrivateMounts } from "../../scripts/programs.mjs";
import { cleanBatch, planBatch, pushBatch, readBatch, retryBatch, runBatch } from "../../src/batch/index.ts";
import { loadAgent } from "../../src/index.ts";
import {
  branchesIn,
  fakeGh,
  filesOn,
  IDENTITY,
  jsonLines,
  numbered,
  onFake,
  repository,
  shellJobs,
  withOrigin,
} from "../support/batch.ts";
import { failureOf, git, scratch, writeFiles } from "../support/bench.ts";
import { BIN, launch, reins } from "../support/cli.ts";

const DONE = { text: "Done." };
const SECRET = "made-up-secret-0123456789";
const byId = (batch) => Object.fromEntries(Array.from(batch.jobs(), (job) => [job.id, job]));
const promptsOf = ({ eventsFile }) =>
  jsonLines(readFileSync(eventsFile, "utf8")).flatMap(({ type, text }) => (type === "user_message" ? text : []));

/** A script in a file, so that the journal can keep the settings and a test can still change the model. */
function scripted(steps) {
  const script = join(scratch(), "script.json");
  const play = (next) => writeFileSync(script, JSON.stringify({ formatVersion: 1, steps: next }));
  play(steps);
  return { play, native: { script } };
}

function useGh() {
  const gh = fakeGh();
  vi.stubEnv("PATH", gh.PATH);
  onTestFinished(vi.unstubAllEnvs);
  return gh;
}

describe("retry", () => {
  test("runs only the failed jobs, on their earlier work, with the batch's policy, the new prompt and the reason", async () => {
    const cwd = repository();
    const { play, native } = scripted([{ shell: "touch first" }, DONE]);
    const permissions = { mode: "allow-all", deny: ["bash(mkdir *)"] };
    const verify = "test {id} = job0 || test -e second || { echo the-reason; false; }";
    const { state, ...options } = shellJobs([], {
      cwd,
      native,
      permissions,
      verify,
      verifyRetries: 0,
      setup: "ls >> ../{id}.setups",
    });
    await runBatch(numbered(2, { team: "blue" }), { state, ...options });
    await cleanBatch({ state });
    play([{ shell: "mkdir denied" }, { shell: "touch second" }, DONE]);
    const batch = await retryBatch({ state, prompt: "Try harder, {team}." });
    const { job0, job1 } = byId(batch);
    expect([batch.total, batch.completed, job0.attempts.length, job1.result.denials.length]).toEqual([2, 2, 1, 1]);
    expect([job1.prompt, filesOn(cwd, job1.branch)]).toEqual(["Try harder, blue.", ["README.md", "first", "second"]]);
    expect(promptsOf(job1)).toEqual([
      "Do job1.",
      expect.stringMatching(/^Try harder, blue\..*earlier attempt.*exited with code 1. the-reason/s),
    ]);
    expect(readFileSync(join(state, "work/job1.setups"), "utf8"), "setup never meets an agent's files").toBe(
      "README.md\n".repeat(2),
    );

    expect(byId(await retryBatch({ state })).job1.attempts).toHaveLength(2);
    expect(promptsOf(byId(await retryBatch({ state, jobs: ["job1"] })).job1)[2]).toMatch(/^Try harder, blue\./);
    const warnings = [];
    await runBatch(numbered(2, { team: "blue" }), {
      state,
      ...options,
      onProgress: ({ message }) => warnings.push(message),
    });
    expect(warnings.join()).not.toContain("another prompt");
  });

  test("has what is left of the cap, until that is raised", async () => {
    const options = onFake([DONE], { verify: "false", verifyRetries: 0, maxCostUsd: 0.0004, concurrency: 1 });
    const { state } = await runBatch(numbered(2), options);
    expect(await retryBatch({ state })).toMatchObject({
      failed: 2,
      costUsd: 0.0004,
      stoppedBy: { code: "budget_exceeded" },
    });
    expect(await retryBatch({ state, maxCostUsd: 1 })).toMatchObject({ failed: 2, costUsd: 0.0008 });
  });

  test.each([
    ["functions", { hooks: { beforeTool: () => {} } }],
    ["functions", { output: z.object({}) }],
    ["functions", { env: { A_VARIABLE: undefined } }],
    ["secrets", { env: { A_TOKEN: SECRET } }],
    ["secrets", { args: [`--api-key=${SECRET}`] }],
    ["secrets", { setup: `NPM_TOKEN=${SECRET} true` }],
    ["secrets", { mcpServers: { docs: { url: "http://127.0.0.1:1/", headers: { "X-Team": SECRET } } } }],
    ["a secret", {}, { password: SECRET }],
  ])("asks for the original command where the settings held %s: %j", async (what, more, fields = {}) => {
    const options = onFake([{ error: { status: 400 } }], more);
    const { state, failed } = await runBatch([{ id: "a", ...fields }], options);
    expect([failed, readFileSync(join(state, "journal.jsonl"), "utf8").includes(SECRET)]).toEqual([1, false]);
    expect((await failureOf(retryBatch({ state }))).message).toMatch(new RegExp(`held ${what}.*original command`));
  });

  test("takes a definition only as it was", async () => {
    const path = join(scratch(), "a.agent.toml");
    const define = (rules) => writeFileSync(path, `format_version = 3\nname = "a"\n[permissions]\ndeny = ${rules}`);
    define('["bash"]');
    const { state } = await runBatch(
      numbered(1),
      onFake([{ shell: "true" }, { error: { status: 400 } }], { definition: await loadAgent(path) }),
    );
    expect(byId(await retryBatch({ state })).job0).toMatchObject({
      attempts: [{}, {}],
      result: { denials: [{ by: "rule" }] },
    });
    define("[]");
    expect((await failureOf(retryBatch({ state }))).message).toContain("definition has changed");
  });

  test("refuses a job that is unknown or has not run, a prompt that cannot be filled, and a journal that git tracks", async () => {
    const cwd = repository();
    const { state } = await runBatch(
      numbered(2),
      onFake([{ error: { status: 400 } }], { limit: 1, state: join(cwd, "state") }),
    );
    const refusal = async (options, act = retryBatch) => (await failureOf(act({ state, ...options }))).message;
    expect(await refusal({ jobs: ["jb0", "job1"] })).toMatch(
      /no job "jb0". Did you mean "job0".*"job1" has not run yet/s,
    );
    expect(await refusal({ prompt: "Do {it}." })).toContain("job0: has no value for {it}");
    git(cwd, "add", "--force", "state/journal.jsonl");
    for (const act of [retryBatch, pushBatch, cleanBatch]) expect(await refusal({}, act)).toContain("git tracks");
  });

  test("a journal of format 2 opens whole, and its failed job is retried", async () => {
    const state = scratch();
    const stored = readFileSync(new URL("../fixtures/formats/journal-2.jsonl", import.meta.url), "utf8");
    const cwd = repository();
    writeFileSync(
      join(state, "journal.jsonl"),
      stored.replaceAll("/srv/project", cwd).replaceAll("/srv/start", process.cwd()),
    );
    expect(byId(await readBatch(state))).toMatchObject({
      a: {
        status: "completed",
        prompt: "Do a.",
        repo: cwd,
        diffstat: { files: 1 },
        pullRequest: "https://example.com/pull/1",
      },
      b: { status: "failed", error: { code: "verify_failed" }, attempts: [{}, {}], prompt: "Try b again." },
    });
    expect(byId(await retryBatch({ state })).b).toMatchObject({
      attempts: [{}, {}, {}],
      error: { code: "verify_failed" },
      diffstat: { files: 1 },
    });
  });
});

describe("push", () => {
  const ANSWER = '--draft $(touch pwned) `id` "; @file\n\n# Done';

  test("pushes what is completed and changed, opens each pull request once, and has a dry run", async () => {
    const [{ cwd, origin }, other, gh] = [withOrigin(), withOrigin(), useGh()];
    const native = { script: [{ shell: "case $PWD in */idle) ;; *) touch a;; esac" }, { text: ANSWER }] };
    const jobs = [
      { id: "good", cwd },
      { id: "idle", cwd },
      { id: "bad", cwd },
      { id: "cloned", repo: other.origin },
    ];
    const more = {
      native,
      verify: "test {id} != bad",
      verifyRetries: 0,
      concurrency: 1,
      commitMessage: "--title {id}",
    };
    const { state } = await runBatch(jobs, shellJobs([], more));
    const push = async (options) =>
      (await pushBatch({ state, pullRequests: true, draft: true, ...options })).map(
        ({ id, status, pullRequest }) => `${id} ${status} ${pullRequest.isNew}`,
      );
    expect(await push({ dryRun: true })).toEqual(["good pushed true", "cloned up_to_date true"]);
    expect([branchesIn(origin), gh.opened()]).toEqual([[], []]);
    const journal = readFileSync(join(state, "journal.jsonl"));
    expect(await push()).toEqual(["good pushed true", "cloned up_to_date true"]);
    const { good, cloned } = byId(await readBatch(state));
    expect([branchesIn(origin), good.pullRequest]).toEqual([[good.branch], "https://example.com/pull/1"]);
    expect(gh.opened()).toMatchObject([
      { repo: origin, head: good.branch, base: "main", title: "--title good", body: ANSWER, draft: "" },
      { repo: other.origin, head: cloned.branch, base: "main" },
    ]);
    // As after a crash that lost the record of all this.
    writeFileSync(join(state, "journal.jsonl"), journal);
    expect(await push()).toEqual(["good up_to_date false", "cloned up_to_date false"]);
    git(origin, "branch", "-D", good.branch);
    expect([await push(), branchesIn(origin), gh.opened().length]).toEqual([
      ["good up_to_date false", "cloned up_to_date false"],
      [],
      2,
    ]);
  });

  test.runIf(findProgram("gh"))("calls gh only with what the real one's help lists", async () => {
    const [real, { cwd }, gh] = [findProgram("gh"), withOrigin(), useGh()];
    const { state } = await runBatch(numbered(1), shellJobs(["touch a"], { cwd }));
    await pushBatch({ state, pullRequests: true, draft: true });
    const run = (...args) =>
      launch(real, args, { env: { HOME: scratch(), GH_NO_UPDATE_NOTIFIER: "1", GH_TOKEN: "made-up" } }).done;
    expect(gh.calls().map((args) => args.slice(0, 2).join(" "))).toEqual(["--version", "pr list", "pr create"]);
    for (const [group, command, ...flags] of gh.calls().slice(1)) {
      const { stdout } = await run(group, command, "--help");
      for (const [name, value] of flags.map((flag) => flag.split("=")))
        expect(stdout).toMatch(new RegExp(`${name}${value === undefined ? "  " : " \\S"}`));
    }
    expect((await run("pr", "list", "--help")).stdout).toMatch(/--state .*\ball\b/);
  });

  test("never forces: a retry that rewrites its history goes forward, and somebody's commits stay", async () => {
    const { cwd, origin } = withOrigin();
    const { play, native } = scripted([{ shell: "touch a" }, DONE]);
    const { state } = await runBatch(numbered(1), shellJobs([], { cwd, native }));
    const [{ branch }] = await pushBatch({ state });
    async function retryWith(shell) {
      play([{ shell }, DONE]);
      await retryBatch({ state, jobs: ["job0"] });
      return (await pushBatch({ state }))[0];
    }
    expect([(await retryWith("git reset --hard main; touch b")).status, filesOn(origin, branch)]).toEqual([
      "pushed",
      ["README.md", "b"],
    ]);
    const theirs = git(origin, "commit-tree", "-m", "Review", "-p", branch, `${branch}^{tree}`).trim();
    git(origin, "update-ref", `refs/heads/${branch}`, theirs);
    expect(await retryWith("touch c")).toMatchObject({
      status: "failed",
      message: expect.stringContaining("left alone"),
    });
    expect(git(origin, "rev-parse", branch).trim()).toBe(theirs);
    for (const line of [`switch -q ${branch}`, `pull -q --no-rebase --no-edit origin ${branch}`, "switch -q main"])
      git(cwd, ...line.split(" "));
    expect([(await retryWith("touch d")).status, filesOn(origin, branch).slice(1)]).toEqual([
      "pushed",
      ["b", "c", "d"],
    ]);
  });

  test("names a missing remote or gh, and obeys the user's hook", async () => {
    const [bare, { cwd, origin }] = [repository(), withOrigin()];
    writeFiles(cwd, { ".git/hooks/pre-push": "#!/bin/sh\necho not-today >&2; exit 1\n" });
    const { state } = await runBatch(
      [{ cwd: bare }, { cwd }],
      shellJobs(["touch a"], { concurrency: 1, prompt: "Go." }),
    );
    expect((await pushBatch({ state })).map(({ message }) => message)).toEqual([
      expect.stringContaining("has no remote"),
      expect.stringContaining("not-today"),
    ]);
    vi.stubEnv("PATH", scratch());
    const { code } = await failureOf(pushBatch({ state, pullRequests: true })).finally(vi.unstubAllEnvs);
    expect([code, branchesIn(origin)]).toEqual(["binary_not_found", []]);
  });
});

test("clean keeps a folder whose branch is gone from the checkout, or that holds later work", async () => {
  const cwd = repository();
  const options = shellJobs(['basename "$PWD" > a'], { cwd, verify: "touch junit.xml", concurrency: 1 });
  const { job0, job1 } = byId(await runBatch(numbered(3), options));
  git(cwd, "branch", "-D", job0.branch);
  writeFiles(job1.folder, { later: "" });
  for (const dryRun of [true, false]) {
    expect((await cleanBatch({ state: options.state, dryRun })).map(({ status }) => status)).toEqual([
      "kept",
      "kept",
      "removed",
    ]);
    expect(readdirSync(join(options.state, "work"))).toHaveLength(dryRun ? 3 : 2);
  }
});

test("agents gives a row for each job and agent, limit counts jobs, and push needs one agent", async () => {
  const { cwd, origin } = withOrigin();
  const options = shellJobs(["touch a"], {
    cwd,
    agent: undefined,
    agents: ["fake", { agent: "fake", model: "big" }],
    limit: 1,
  });
  expect((await planBatch(numbered(2), options)).map(({ id, action }) => `${id} ${action}`)).toEqual([
    "job0@fake run",
    "job0@fake:big run",
    "job1@fake later",
    "job1@fake:big later",
  ]);
  const { state, completed } = await runBatch(numbered(2), options);
  const big = byId(await retryBatch({ state, jobs: ["job0@fake:big"] }))["job0@fake:big"];
  expect([completed, big]).toMatchObject([
    2,
    { comparison: { job: "job0", agent: "fake:big" }, result: { model: "big" }, attempts: [{}, {}] },
  ]);
  expect((await failureOf(pushBatch({ state }))).message).toContain("one of fake, fake:big");
  await pushBatch({ state, agent: "fake:big" });
  expect(branchesIn(origin)).toEqual([big.branch]);
});

test("a failed setup fails the job before any agent starts; it gets the host's variables, and verify the agent's", async () => {
  vi.stubEnv("OF_THE_HOST", "yes");
  onTestFinished(vi.unstubAllEnvs);
  const lines = {
    setup: 'test "$OF_THE_HOST{id}" = yesjob0 || { printf "\\033[31mred\\033[0m"; false; }',
    verify: 'test -z "$OF_THE_HOST"',
  };
  const { job0, job1 } = byId(await runBatch(numbered(2), onFake([DONE], { ...lines, inheritEnv: false })));
  expect([job0.status, job1.error.code, job1.sessionId]).toEqual(["completed", "setup_failed", undefined]);
  expect(job1.error.message).toMatch(/exited with code 1\. red$/);
});

test("list, status, show, log and diff tell of a job, whole and without secrets", async () => {
  const steps = [
    { shell: "seq 100000 > big; echo $A_TOKEN > token; printf '\\377\\0' > binary; printf '\\351\\n' > latin" },
    { text: "The-answer.\u001b[2J" },
  ];
  const cwd = repository({ "jobs.csv": "id\nalpha\n", "script.json": { formatVersion: 1, steps } });
  const env = { PATH: process.env.PATH, HOME: scratch(IDENTITY), A_TOKEN: SECRET };
  const batch = async (...args) => (await reins(["batch", ...args], { cwd, env }).done).stdout;
  const verify = ["--verify", "seq -f line-%g 300; false", "--verify-retries", "0"];
  await batch(
    "jobs.csv",
    "--script",
    "script.json",
    "--skip-permissions",
    "--worktree",
    "--prompt",
    "Do {id}.",
    ...verify,
  );
  const [job] = jsonLines(await batch("status", "--json"));
  expect(job).toMatchObject({
    repo: cwd,
    folder: expect.stringMatching(/work\/alpha$/),
    diffstat: { files: 4, insertions: 100_002 },
  });
  expect(await batch("list")).toMatch(/^\S+ \S+ +\.reins\/batches\/jobs-\w+ +0 of 1 done · 1 failed/);
  expect(await batch("status", "--failed")).toMatch(/alpha +verify_failed.*line-1\n.*line-300\n/s);
  expect(await batch("show", "alpha")).toMatch(/Do alpha\..*The-answer\.␛.*line-1\n.*line-300\n/s);
  expect(await batch("log", "alpha")).toMatch(/^> Do alpha\.\n.*seq 100000.*The-answer/s);
  const copy = scratch();
  git(copy, "clone", "-q", cwd, ".");
  execFileSync("sh", ["-c", `'${process.execPath}' '${BIN}' batch diff alpha | git -C ${copy} apply`], { cwd, env });
  const read = (folder) => ["big", "binary", "latin"].map((name) => readFileSync(join(folder, name), "latin1"));
  expect([read(copy), readFileSync(join(copy, "token"), "utf8")]).toEqual([read(job.folder), "[secret]\n"]);
  expect((await reins(["batch", "show", "alp"], { cwd, env }).done).stderr).toMatch(/no job "alp".*alpha/);

  expect(await batch("log", "alpha")).not.toContain("Next attempt");
  await batch("retry", "--prompt", "Try {id} again.");
  expect((await batch("log", "alpha")).split("── Next attempt ──")).toEqual([
    expect.stringContaining("> Do alpha."),
    expect.stringContaining("Try alpha again."),
  ]);
});

test("status tells of work that is not on a job's branch", async () => {
  const steps = [{ shell: "echo more >> jobs.csv; git stash" }, DONE];
  const cwd = repository({ "jobs.csv": "id\nalpha\n", "script.json": { formatVersion: 1, steps } });
  const batch = (...args) =>
    reins(["batch", ...args], { cwd, env: { PATH: process.env.PATH, HOME: scratch(IDENTITY) } }).done;
  await batch("jobs.csv", "--script", "script.json", "--skip-permissions", "--worktree", "--prompt", "Go.");
  expect((await batch("status")).stderr).toMatch(/alpha: Some work is only in .*stash/);
});

test.runIf(hasPrivateMounts())("a full disk is a clear error and exit 1, and then the batch goes on", async () => {
  const steps = [{ text: "x".repeat(3000) }];
  const cwd = scratch({
    "jobs.csv": `id\n${numbered(12)
      .map(({ id }) => id)
      .join("\n")}`,
    "script.json": { formatVersion: 1, steps },
    "state/x": "",
  });
  const run = `'${process.execPath}' '${BIN}' batch jobs.csv --script script.json --prompt Go --state state >/dev/null; echo "exit $?"`;
  const line = `mount -t tmpfs -o size=96k none state; ${run}; mount -o remount,size=9m state; ${run}`;
  const { stdout, stderr } = await launch("unshare", ["--map-root-user", "--mount", "sh", "-c", line], {
    cwd,
    env: { PATH: process.env.PATH },
  }).done;
  expect([stdout, stderr]).toEqual([
    "exit 1\nexit 0\n",
    expect.stringMatching(/write_failed.*no space left.*12 of 12 done/is),
  ]);
});
