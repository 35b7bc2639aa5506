// `npm run bench [-- WORD…]`: installs what is missing, then runs the measures whose names hold one of the words.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { install, prepare, root, run, runIsolated } from "./commands.mjs";

const words = process.argv.slice(2);
prepare();
// The SDKs' own copies of the CLIs are left out: every contender runs the pinned ones.
install(join(root, "bench"), "the SDKs to compare with", ["ci", "--omit=optional", "--ignore-scripts"]);
if (words.length === 0 || words.includes("size")) installedSize();
runIsolated([process.execPath, join(root, "bench", "run.mjs"), ...words]);

/** It needs the registry, which the other measures are cut off from. */
function installedSize() {
  const cwd = mkdtempSync(join(tmpdir(), "reins-size-"));
  const packed = execFileSync("npm", ["pack", "--json", "--foreground-scripts=false", "--pack-destination", cwd], {
    cwd: root,
  });
  writeFileSync(join(cwd, "package.json"), "{}");
  run("npm", ["install", "--no-audit", "--no-fund", "--silent", `./${JSON.parse(packed)[0].filename}`], { cwd });
  const kilobytes = Number.parseInt(execFileSync("du", ["-sk", "node_modules"], { cwd, encoding: "utf8" }), 10);
  process.stdout.write(`Installed size, on disk: ${(kilobytes / 1024).toFixed(1)} MB (target 25)\n`);
  rmSync(cwd, { recursive: true });
}
