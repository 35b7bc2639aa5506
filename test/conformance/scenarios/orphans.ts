import { once } from "node:events";
import { readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { isAlive, scratch, until } from "../../support/bench.ts";
import { bystander, descendants, FAMILY_SCRIPT, familyPids, startHost } from "../../support/processes.ts";

/** For each way to end a host: what it then prints, its exit code, and the signal that kills it. */
const ENDINGS = {
  close: ["interrupted", 0, null],
  abort: ["aborted", 0, null],
  timeout: ["timeout", 0, null],
  "an uncaught exception": ["", 1, null],
  SIGINT: ["", null, "SIGINT"],
  SIGTERM: ["", null, "SIGTERM"],
  SIGKILL: ["", null, "SIGKILL"],
};

async function leavesNothing(t, ending) {
  t.write({ "family.sh": FAMILY_SCRIPT });
  t.model.play([{ shell: "./family.sh" }, { text: "Too late.", times: "forever" }]);
  const temporary = scratch();
  const host = startHost(t.options(t.able("systemPrompt") ? { systemPrompt: "Be brief." } : {}), temporary);
  const ended = Promise.all([text(host.stdout), once(host, "exit")]);
  const pids = [...(await familyPids(t.cwd)), ...descendants(host.pid)];
  const stranger = bystander();
  // Ctrl-C goes to the host's whole process group.
  if (ending.startsWith("SIG")) process.kill(ending === "SIGINT" ? -host.pid : host.pid, ending);
  else host.stdin.write(ending);
  // A host that has closed its session must exit by itself.
  expect((await ended).flat()).toEqual(ENDINGS[ending]);
  if (ENDINGS[ending][1] !== 0) await until(() => !pids.some(isAlive));
  expect([pids.filter(isAlive), readdirSync(temporary), isAlive(stranger)]).toEqual([[], [], true]);
}

const after = (endings) =>
  Object.fromEntries(
    endings.map((ending) => [`leaves no process and no private file after ${ending}`, (t) => leavesNothing(t, ending)]),
  );

// Every other scenario closes its session, and this ending leaves the most to the guard.
export const orphans = after(["SIGKILL"]);
export const orphansInDepth = after(Object.keys(ENDINGS).filter((ending) => ending !== "SIGKILL"));
