// The fixture is the folder of a worktree batch of release 0.1.0, whose runner was killed during the third of four jobs.
import { createHash } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cleanBatch, planBatch, readBatch, retryBatch, runBatch } from "../../src/batch/index.ts";
import { branchesIn, repository } from "../support/batch.ts";
import { failureOf, git, scratch, writeFiles } from "../support/bench.ts";

const JOBS = ["done", "failed", "Half way", "waiting"].map((id) => ({ id }));
const BRANCH = "reins/state-e7ce2f";
/** The worktrees that the runner left, each with its one new file, and whether that was committed. */
const WORKTREES = [
  ["done", "work.txt", true],
  ["failed", "draft.txt", true],
  ["half-way-b024b6", "half.txt", false],
];

/** A job's fingerprint as that release made it. It covers the repository's path. */
const fingerprint = (id, cwd) =>
  createHash("sha256")
    .update(JSON.stringify([`Do ${id}.`, "fake", null, cwd, null]))
    .digest("hex")
    .slice(0, 12);

function restore() {
  const [cwd, state] = [repository(), scratch()];
  cpSync(new URL("../fixtures/formats/worktree-batch-1", import.meta.url), state, { recursive: true });
  let journal = readFileSync(join(state, "journal.jsonl"), "utf8");
  for (const { id } of JOBS.slice(0, 3)) {
    expect(journal).toContain(fingerprint(id, "/srv/project"));
    journal = journal.replace(fingerprint(id, "/srv/project"), fingerprint(id, cwd));
  }
  writeFileSync(join(state, "journal.jsonl"), journal);
  for (const [name, file, isCommitted] of WORKTREES) {
    const folder = join(state, "work", name);
    git(cwd, "worktree", "add", "-q", "-b", `${BRANCH}/${name}`, folder);
    writeFiles(folder, { [file]: "work\n" });
    if (isCommitted)
      for (const step of [
        ["add", "."],
        ["commit", "-qm", name],
      ])
        git(folder, ...step);
  }
  return { cwd, state };
}

test("a half-done worktree batch of journal format 1 opens whole, and finishes where it stopped", async () => {
  const { cwd, state } = restore();
  const stored = await readBatch(state);
  expect(stored).toMatchObject({ total: 4, completed: 1, failed: 1, running: 0, costUsd: 0.001 });
  const [done, failed, halfWay] = stored.jobs();
  expect(done).toMatchObject({
    branch: `${BRANCH}/done`,
    result: { text: "Done." },
    diff: expect.stringContaining("+work"),
  });
  expect([failed.error.code, halfWay.status]).toEqual(["verify_failed", "interrupted"]);

  const warnings = [];
  const options = {
    agent: "fake",
    native: { script: [{ write: { path: "work.txt", content: "work\n" } }, { text: "Done." }] },
    prompt: "Do {id}.",
    permissions: { mode: "edit" },
    verify: "test -f work.txt",
    worktree: true,
    cwd,
    state,
    env: { HOME: scratch() },
    onProgress: ({ type, message }) => type === "warning" && warnings.push(message),
  };
  expect((await planBatch(JOBS, options)).map(({ action }) => action)).toEqual(["skip", "skip", "resume", "run"]);
  const batch = await runBatch(JOBS, options);
  expect([batch.completed, batch.failed, warnings]).toEqual([3, 1, []]);
  const jobs = [...batch.jobs()];
  expect(jobs.slice(0, 2)).toEqual([done, failed]);
  const resumed = jobs.find(({ id }) => id === "Half way");
  expect(resumed).toMatchObject({ sessionId: halfWay.sessionId, branch: `${BRANCH}/half-way-b024b6` });
  expect(git(cwd, "ls-tree", "--name-only", resumed.branch)).toBe("README.md\nhalf.txt\nwork.txt\n");

  // The worktrees of the jobs that had ended are still registered, until they are cleaned.
  expect(git(cwd, "worktree", "list").match(/work\/\w+/g)).toEqual(["work/done", "work/failed"]);
  expect((await failureOf(retryBatch({ state }))).message).toMatch(/format 1.*original command/);
  writeFiles(join(state, "work/failed"), { "mine.txt": "" });
  expect((await cleanBatch({ state })).flatMap(({ id, status }) => (status === "kept" ? id : []))).toEqual(["failed"]);
  expect([git(cwd, "worktree", "list").match(/work\/\w+/g), branchesIn(cwd).length]).toEqual([["work/failed"], 4]);
});

test("a journal opens in which that release, on a full disk, wrote an entry straight after a torn one", async () => {
  const { state } = restore();
  const path = join(state, "journal.jsonl");
  writeFileSync(path, readFileSync(path, "utf8").replace('{"type":"end"', '{"type":"cost","jo{"type":"end"'));
  expect(await readBatch(state)).toMatchObject({ total: 4, completed: 1, failed: 1 });
});
