// What the project's scripts share. They need only Node and npm, so that they work in a fresh clone.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const agentsFolder = join(root, "test", "agents");
export const agentsBin = join(agentsFolder, "node_modules", ".bin");

/** Runs a command, and exits with its status if it fails. */
export function run(command, args, options = {}) {
  const { status, error } = spawnSync(command, args, { cwd: root, stdio: "inherit", ...options });
  if (error) throw error;
  if (status !== 0) process.exit(status ?? 1);
}

/**
 * Runs a command in a PID namespace where the system gives one: there, a bug in the process guard can reach nothing
 * else. With `ip` installed, it also gets a loopback-only network.
 */
export function runIsolated(command) {
  const pid = ["--pid", "--fork", "--kill-child", "--mount-proc"];
  // The shell stays as process 1, which collects orphans.
  const then = (setUp) => ["sh", "-c", `${setUp} && "$@"; exit $?`, "sh"];
  const isolation = [
    [...pid, "--net", ...then("ip link set lo up")],
    [...pid, ...then("true")],
    ["--map-current-user", ...pid, ...then("true")],
  ].find((args) => spawnSync("unshare", [...args, "true"], { stdio: "ignore" }).status === 0);

  if (isolation) run("unshare", [...isolation, ...command]);
  else run(command[0], command.slice(1));
}

/** Installs a folder's locked packages, unless that has been done for this lock file. */
export function install(folder, what, command) {
  const stamp = join(folder, "node_modules", ".installed-lock");
  const lock = createHash("sha256")
    .update(readFileSync(join(folder, "package-lock.json")))
    .digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === lock) return;
  process.stderr.write(`Installing ${what}…\n`);
  run("npm", [...command, "--no-audit", "--no-fund", "--loglevel=error"], { cwd: folder, stdio: ["ignore", 2, 2] });
  writeFileSync(stamp, lock);
}

/** Installs the development tools and the pinned agent CLIs, and builds the package. */
export function prepare() {
  install(root, "the development tools", ["ci", "--include=dev", "--ignore-scripts"]);
  // The lock file lacks some of OpenCode's builds for other systems. `npm ci` refuses that, and `npm install` adds them.
  install(agentsFolder, "the pinned agent CLIs (about 2 GB, once)", ["install", "--no-save"]);
  run(process.execPath, [join(root, "scripts", "build.mjs")]);
}
