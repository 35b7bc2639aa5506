// One process holds a session's network and process table, so that a command can reach and stop a server that an
// earlier one started. Each command joins those, and gets mounts and a user namespace of its own.
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { chmod, realpath, writeFile } from "node:fs/promises";
import type { Server } from "node:net";
import { dirname } from "node:path";
import { searchPathOf } from "../../process/environment.ts";
import { findBinary } from "../../process/find-binary.ts";
import { AS_NODE, nodeProgram } from "../../process/own-runtime.ts";
import { say } from "../../support/problems.ts";
import { shellWord } from "../../support/shell-word.ts";
import { deferred, onAbort } from "../../support/waiting.ts";
import { type Address, shown } from "../hosts.ts";
import type { Jail, JailSite } from "../system.ts";
import { cannotStart, REFUSED, startHolder } from "./holder.ts";
import { KeptView } from "./kept-view.ts";
import { seccompFilter } from "./seccomp.ts";

/** Runs for a moment in the sandbox's network. It opens the sockets that it is asked for, and hands each to this process. */
const LISTEN = `JSON.parse(process.argv[1]).forEach(({ host, port = 0 }, index) => {
  const server = require("node:net").createServer().listen(port, host === "localhost" ? "127.0.0.1" : host);
  server.once("listening", () => process.send({ index }, server));
  server.once("error", ({ message }) => process.send({ index, problem: message }));
});
process.once("disconnect", () => process.exit());`;

export async function openBubblewrap(site: JailSite): Promise<Jail> {
  const { supervisor, env, bash, signal } = site;
  const locate = (program: string, name: string): string => {
    const path = findBinary(program, searchPathOf(env));
    if (path !== undefined) return path;
    throw cannotStart(`${program} is not on PATH.`, `Install ${name}, as with: apt-get install ${name}`);
  };
  const [bwrap, nsenter] = [locate("bwrap", "bubblewrap"), locate("nsenter", "util-linux")];
  const filter = seccompFilter();
  if (filter === undefined) throw cannotStart(`the processor is ${process.arch}.`, "Use an x64 or arm64 machine.");
  const file = (name: string): Promise<string> => supervisor.privateFile(name, "");
  const filterPath = await file("seccomp");
  const blanks = { hidden: await file("hidden"), denied: await file("denied") };
  await Promise.all([writeFile(filterPath, filter), chmod(blanks.denied, 0)]);
  const top = `${await realpath(dirname(filterPath))}/view`;

  const holder = await startHolder(bwrap, site);
  const join = [nsenter, `--target=${holder.pid}`, "--user", "--net", "--preserve-credentials"];
  const confine = ["--pid", "--ipc", bwrap, "--unshare-user", "--cap-drop", "ALL", "--die-with-parent"];
  const kept = new KeptView({ holder, bubblewrap: [...join, "--mount", ...confine], bash, top, blanks, signal });
  // The copy keeps each mount's flags, and a new user namespace locks them.
  const words = [...join, `--mount=${holder.mounts}`, ...confine, "--dev-bind", top, "/", "--seccomp", "9"];
  return {
    entry: `${words.map(shellWord).join(" ")} --chdir "$PWD" -- ${shellWord(bash)} "$@" 9<${shellWord(filterPath)}`,
    show: (view) => kept.show(view),
    listen: (addresses) => listen(join, addresses, signal),
    hasJobs() {
      try {
        return readdirSync(holder.processes).some((name) => Number(name) > 1);
      } catch {
        return true;
      }
    },
    close: () => kept.close(),
  };
}

async function listen(join: string[], addresses: readonly Address[], signal: AbortSignal): Promise<Server[]> {
  const [program = "", ...args] = [...join, nodeProgram(), "--eval", LISTEN];
  const child = spawn(program, [...args, JSON.stringify(addresses)], {
    env: AS_NODE,
    stdio: ["ignore", "ignore", "pipe", "ipc"],
  });
  const replies = addresses.map(() => deferred<Server>());
  const gone = deferred();
  let said = "";
  child.stderr?.on("data", (chunk) => (said += chunk));
  child.on("message", ({ index, problem }: { index: number; problem?: string }, server) => {
    const cause = `${shown(addresses[index] as Address)} cannot be opened inside it: ${problem}.`;
    if (problem === undefined) replies[index]?.resolve(server as Server);
    else
      replies[index]?.reject(
        cannotStart(cause, say`In {sandbox.hosts}, list each loopback port once, and none below 1024.`),
      );
  });
  child
    .on("error", () => {})
    .once("close", () => {
      for (const reply of replies) reply.reject(cannotStart(`its network cannot be entered: ${said}`, REFUSED));
      gone.resolve();
    });
  const cancel = onAbort(signal, () => child.kill("SIGKILL"));
  const outcomes = await Promise.allSettled(replies.map(({ promise }) => promise));
  cancel();
  child.kill("SIGKILL");
  await gone.promise;
  const servers = outcomes.flatMap((one) => (one.status === "fulfilled" ? one.value : []));
  const failure = outcomes.find((one) => one.status === "rejected");
  if (failure === undefined) return servers;
  for (const server of servers) server.close();
  throw failure.reason;
}
