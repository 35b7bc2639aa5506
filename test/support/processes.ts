import { execFileSync, spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { systemTable } from "../../src/process/process-table.ts";
import { until } from "./bench.ts";

/** A script that starts a background child and one in a session of its own, then waits. It lists all three in `pids`. */
export const FAMILY_SCRIPT = `#!/bin/sh
sleep 600 &
background=$!
detached=$("${process.execPath}" -p 'const c = require("child_process").spawn("sleep", ["600"], { detached: true, stdio: "ignore" }); c.unref(); String(c.pid)')
echo "$$ $background $detached" > pids.tmp && mv pids.tmp pids
wait
`;

/** Waits for FAMILY_SCRIPT, and returns the ids of the command, its background child and its detached child. */
export async function familyPids(cwd) {
  await until(() => existsSync(join(cwd, "pids")));
  return readFileSync(join(cwd, "pids"), "utf8").trim().split(" ").map(Number);
}

/** Every process below `pid`. */
export function descendants(pid) {
  const all = systemTable.list();
  const found = [pid];
  for (const parent of found) found.push(...all.filter((one) => one.parent === parent).map((one) => one.pid));
  return found.slice(1);
}

/** The arguments of every process that descends from this one. */
export function commandLines() {
  const pids = descendants(process.pid);
  if (process.platform !== "linux")
    return execFileSync("ps", ["-ww", "-o", "args=", "-p", pids.join()], { encoding: "utf8" });
  return spawnSync(
    "cat",
    pids.map((pid) => `/proc/${pid}/cmdline`),
    { encoding: "utf8" },
  ).stdout;
}

/** Starts a process that has nothing to do with any agent. */
export function bystander() {
  const child = spawn("sleep", ["600"], { detached: true, stdio: "ignore", env: { PATH: process.env.PATH } });
  onTestFinished(() => void child.kill("SIGKILL"));
  return child.pid;
}

/** Runs one turn in a separate host process, which keeps its private files in `temporary`. */
export function startHost(options, temporary) {
  const program = new URL("../fixtures/host.mjs", import.meta.url).pathname;
  const host = spawn(process.execPath, [program, JSON.stringify(options)], {
    env: { TMPDIR: temporary, REINS_OFFLINE: "1" },
    detached: true,
  });
  onTestFinished(() => void host.kill("SIGKILL"));
  return host;
}
