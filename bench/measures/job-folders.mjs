// How long a job's repository takes to make, beside `git worktree add`.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runBatch } from "../../dist/batch/index.js";
import { interleaved, timed } from "../method.mjs";

const [FILES, ROUNDS] = [10_000, 9];

/** From the start of the job to the start of its agent. */
async function timeOfJob(cwd, state) {
  const marks = {};
  function onProgress({ type, activity }) {
    marks[activity ?? type] ??= performance.now();
  }
  const options = { agent: "fake", native: { script: [{ text: "Done." }] }, prompt: "Go.", worktree: true };
  const { completed } = await runBatch([{ id: "a" }], { ...options, cwd, state, onProgress });
  if (completed !== 1) throw new Error("The job failed.");
  return marks.starting - marks.job_started;
}

export async function jobFolders(report) {
  const root = mkdtempSync(join(tmpdir(), "reins-bench-"));
  const cwd = join(root, "project");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd });
  for (let index = 0; index < FILES; index++) {
    mkdirSync(join(cwd, `${index % 200}`), { recursive: true });
    writeFileSync(join(cwd, `${index % 200}`, `${index}.txt`), `line ${index}\n`.repeat(200));
  }
  for (const line of ["init -q", "add .", "-c gc.auto=0 commit -qm First", "gc -q"]) git(...line.split(" "));
  let made = 0;
  const { theirs, ratio } = await interleaved(ROUNDS, {
    theirs: () => timed(() => git("worktree", "add", "-q", "-b", `b${++made}`, join(root, `worktree${made}`))),
    ours: () => timeOfJob(cwd, join(root, `state${made}`)),
  });
  rmSync(root, { recursive: true });
  report("git worktree add, 10,000 files", theirs, "ms");
  report("  a job's repository, as a multiple of that", ratio("ours", "theirs"), "×", 1.5);
}
