import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { git, scratch, writeFiles } from "../support/bench.ts";

const VENDOR = join(import.meta.dirname, "../agents/node_modules/@openai");

/** The folder of the ripgrep that comes with Codex. */
export function ripgrepFolder() {
  const vendors = readdirSync(VENDOR).map((name) => join(VENDOR, name, "vendor"));
  const vendor = vendors.find(existsSync);
  return join(vendor, readdirSync(vendor)[0], "codex-path");
}

/** A real repository with the files committed, and a real shell in it. */
export function repository(files) {
  const root = scratch({ "home/.keep": "" });
  const [cwd, home] = [join(root, "project"), join(root, "home")];
  const env = { HOME: home, PATH: `${ripgrepFolder()}:${process.env.PATH}` };
  const commit = (changes) => {
    writeFiles(cwd, changes);
    git(cwd, "add", "-A");
    git(cwd, "commit", "-qm", "Change");
  };
  writeFiles(cwd, files);
  git(cwd, "init", "-qb", "main");
  commit({});
  const run = (line) =>
    spawnSync("bash", ["-c", line], { cwd, env, encoding: "utf8", stdio: ["ignore", "pipe", "pipe"] });
  return { cwd, home, places: { cwd, home, env }, commit, run };
}
