// Searches files for what must not be published. By itself, it searches every tracked file.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findLeaks } from "../dist/testing/index.js";
import { root } from "./commands.mjs";

/** Prints each leak, and fails the script if there is one. */
export async function checkHygiene(folder, names, what) {
  const texts = names.filter((name) => !name.endsWith(".png") && existsSync(join(folder, name)));
  const found = [];
  for (const name of texts)
    for (const { line, kind } of await findLeaks(join(folder, name))) found.push(`${name}:${line}: ${kind}\n`);
  process.stdout.write(`${found.join("")}${found.length} leaks in ${texts.length} ${what}.\n`);
  if (found.length > 0 || texts.length === 0) process.exitCode = 1;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const tracked = execFileSync("git", ["ls-files", "-z"], { cwd: root, encoding: "utf8" }).split("\0").filter(Boolean);
  await checkHygiene(root, tracked, "tracked files");
}
