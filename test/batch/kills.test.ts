// Each command is stopped again and again at seeded moments, and then repeated until it has finished.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readBatch } from "../../src/batch/index.ts";
import { branchesIn, fakeGh, filesOn, IDENTITY, journalOf, numbered, withOrigin } from "../support/batch.ts";
import { git, scratch } from "../support/bench.ts";
import { BIN } from "../support/cli.ts";
import { FULL } from "../support/matrix.ts";

const JOBS = numbered(6).map(({ id }) => id);

test.each(FULL ? [1, 2, 3, 4, 5, 6] : [1])(
  "seed %i: after SIGKILL or Ctrl-C, the same command finishes the work, and does nothing twice",
  { timeout: 400_000 },
  async (seed) => {
    const [local, remote, gh] = [withOrigin(), withOrigin(), fakeGh()];
    const rows = JOBS.map((id, at) => (at < 4 ? `${id},${local.cwd},` : `${id},,${remote.origin}`));
    const cwd = scratch({ "jobs.csv": `id,cwd,repo\n${rows.join("\n")}\n`, "state/x": "" });
    const [state, env] = [join(cwd, "state"), { PATH: gh.PATH, HOME: scratch(IDENTITY) }];
    const play = (shell) =>
      writeFileSync(
        join(cwd, "script.json"),
        JSON.stringify({ formatVersion: 1, steps: [{ shell }, { text: "Done." }] }),
      );
    const moments = fc.sample(fc.tuple(fc.noBias(fc.nat(1000)), fc.constantFrom("SIGKILL", "SIGKILL", "SIGINT")), {
      seed,
      numRuns: 100,
    });

    /** The clock starts when the command has claimed the batch. It stops the group, as a terminal does. */
    async function finish(args, spanMs, isFinished = () => false) {
      let stops = 0;
      for (let round = 0; ; round++) {
        const watcher = watch(state);
        const child = spawn(process.execPath, [BIN, "batch", ...args, "--state", state], {
          cwd,
          env,
          detached: true,
          stdio: "ignore",
        });
        const exited = once(child, "exit");
        const [share, signal] = moments.pop();
        await Promise.race([once(watcher, "change"), exited]).finally(() => watcher.close());
        if (round < 4 && !(await Promise.race([exited, delay((share * spanMs) / 1000)])))
          process.kill(-child.pid, signal);
        const [code] = await exited;
        if ((code !== null && code !== 130) || isFinished()) return { code, stops };
        stops++;
      }
    }
    const ends = (status) =>
      journalOf(state)
        .flatMap((entry) => (entry.type === "end" && entry.status === status ? entry.job : []))
        .sort();
    const repoOf = (id) => (JOBS.indexOf(id) < 4 ? local : remote).origin;

    play("git switch -C mine; touch first");
    const verify = ["--verify", "touch junit.xml; test -e second || test {id} = job0", "--verify-retries", "0"];
    const run = await finish(
      [
        "jobs.csv",
        "--script",
        "script.json",
        "--prompt",
        "Go.",
        "--skip-permissions",
        "--worktree",
        "-j",
        "2",
        "--setup",
        "touch prepared",
        ...verify,
      ],
      500,
    );
    expect([run.code, ends("completed"), ends("failed")]).toEqual([1, ["job0"], JOBS.slice(1)]);

    play("touch second");
    const retry = await finish(
      ["retry", ...JOBS, "--prompt", "Again."],
      500,
      () => journalOf(state).at(-1).type === "retried",
    );
    expect([ends("completed"), ends("failed")]).toEqual([["job0", ...JOBS], JOBS.slice(1)]);

    const push = await finish(["push", "--pr"], 700);
    const jobs = [...(await readBatch(state)).jobs()];
    expect([
      push.code,
      gh
        .opened()
        .map(({ head }) => head)
        .sort(),
    ]).toEqual([0, jobs.map(({ branch }) => branch).sort()]);
    for (const { id, branch } of jobs)
      expect(filesOn(repoOf(id), branch), id).toEqual(["README.md", "first", "second"]);
    expect([local.cwd, local.origin, remote.origin].map((repo) => branchesIn(repo).length)).toEqual([4, 4, 2]);

    writeFileSync(join(state, "work/job1/mine"), "kept");
    const clean = await finish(["clean"], 60);
    expect([clean.code, readdirSync(join(state, "work")), readFileSync(join(state, "work/job1/mine"), "utf8")]).toEqual(
      [0, ["job1"], "kept"],
    );
    expect(git(local.cwd, "status", "--porcelain")).toBe("");
    expect(run.stops + retry.stops + push.stops + clean.stops).toBeGreaterThan(0);
  },
);
