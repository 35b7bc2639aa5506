// Runs Vitest on what is already installed and built. Arguments are passed on.
//
// The tests stop processes, so they run in a PID namespace where the system gives one: there, a bug in
// the process guard can reach nothing else. With `ip` installed, they also get a loopback-only network.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { root, run } from "./commands.mjs";

const vitest = [process.execPath, join(root, "node_modules", "vitest", "vitest.mjs"), "run", ...process.argv.slice(2)];
const pid = ["--pid", "--fork", "--kill-child", "--mount-proc"];
// The shell stays as process 1, which collects orphans.
const then = (setUp) => ["sh", "-c", `${setUp} && "$@"; exit $?`, "sh"];
const isolation = [
  [...pid, "--net", ...then("ip link set lo up")],
  [...pid, ...then("true")],
  ["--map-current-user", ...pid, ...then("true")],
].find((args) => spawnSync("unshare", [...args, "true"], { stdio: "ignore" }).status === 0);

if (isolation) run("unshare", [...isolation, ...vitest]);
else run(vitest[0], vitest.slice(1));
