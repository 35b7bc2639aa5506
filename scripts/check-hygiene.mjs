// Searches files for what must not be published. By itself, it searches every tracked file.

import { isUtf8 } from "node:buffer";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findLeaks } from "../dist/testing/index.js";
import { root } from "./commands.mjs";

/** Prints each leak, and fails the script if there is one. */
export async function checkHygiene(folder, names, what) {
  const isText = (name) => existsSync(join(folder, name)) && isUtf8(readFileSync(join(folder, name)));
  const texts = names.filter(isText);
  const found = [];
  for (const name of texts) {
    // The licences of the inlined packages name their authors.
    const isExpected = ({ kind }) => name.startsWith("dist/vendored/") && kind === "email address";
    const leaks = (await findLeaks(join(folder, name))).filter((leak) => !isExpected(leak));
    for (const { line, kind } of leaks) found.push(`${name}:${line}: ${kind}\n`);
  }
  process.stdout.write(`${found.join("")}${found.length} leaks in ${texts.length} ${what}.\n`);
  if (found.length > 0 || texts.length === 0) process.exitCode = 1;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const tracked = execFileSync("git", ["ls-files", "-z"], { cwd: root, encoding: "utf8" }).split("\0").filter(Boolean);
  await checkHygiene(root, tracked, "tracked files");
}
