import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const FILES_A_FOLDER = 10;

/** A committed project, with one `.env` that git ignores. */
export function makeProject(files) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "bench-")));
  for (let index = 0; index < files / FILES_A_FOLDER; index++) {
    const folder = join(cwd, `package-${Math.floor(index / 50)}`, `part-${index}`);
    mkdirSync(folder, { recursive: true });
    for (let file = 0; file < FILES_A_FOLDER; file++)
      writeFileSync(join(folder, `file-${file}.ts`), `word ${index} ${file}\n`);
  }
  writeFileSync(join(cwd, ".gitignore"), ".env\n");
  writeFileSync(join(cwd, ".env"), "KEY=made-up\n");
  const git = (...args) =>
    execFileSync("git", ["-c", "gc.auto=0", "-c", "user.name=b", "-c", "user.email=b@example.com", ...args], { cwd });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Start");
  return cwd;
}
