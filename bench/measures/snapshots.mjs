// What it costs to record a large project.
import { execFile } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { promisify } from "node:util";
import { Store } from "../../dist/snapshots/store.js";
import { takeSnapshot } from "../../dist/snapshots/take.js";
import { interleaved, timed } from "../method.mjs";
import { makeProject } from "../project.mjs";

const FILES = 50_000;

export async function snapshots(report) {
  const [cwd, state] = [makeProject(FILES), mkdtempSync(join(tmpdir(), "bench-"))];
  process.env.XDG_STATE_HOME = state;
  try {
    const store = new Store(cwd);
    const snapshot = () => timed(() => store.locked(() => takeSnapshot(store)));
    const status = () => timed(() => promisify(execFile)("git", ["status", "--porcelain"], { cwd }));
    // Git reads a file again while that is as new as its index.
    await setTimeout(2500);
    await status();
    report("50,000 files: the first snapshot", await snapshot(), "ms");
    let round = 0;
    const ms = await interleaved(11, {
      status,
      unchanged: snapshot,
      changed() {
        round++;
        for (let file = 0; file < 10; file++)
          appendFileSync(join(cwd, "package-0", `part-${round}`, `file-${file}.ts`), "more\n");
        return snapshot();
      },
    });
    report("git status", ms.status, "ms");
    report("a later snapshot with no new change, times git status", ms.ratio("unchanged", "status"), "x", 3);
    report("a later snapshot of 10 changed files, times git status", ms.ratio("changed", "status"), "x", 3);
  } finally {
    delete process.env.XDG_STATE_HOME;
    for (const folder of [cwd, state]) rmSync(folder, { recursive: true });
  }
}
