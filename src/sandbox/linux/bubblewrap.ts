// One process holds a session's network and process table, so that a command can reach and stop a server that an
// earlier one started. Each command joins those, and gets mounts and a user namespace of its own.
import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { chmod, rename, writeFile } from "node:fs/promises";
import type { Server } from "node:net";
import type { ReinsError } from "../../core/errors.ts";
import { searchPathOf } from "../../process/environment.ts";
import { findBinary } from "../../process/find-binary.ts";
import { AS_NODE, nodeProgram } from "../../process/own-runtime.ts";
import { say, unsupported, type Words } from "../../support/problems.ts";
import { shellWord } from "../../support/shell-word.ts";
import { deferred, onAbort, unlessAborted } from "../../support/waiting.ts";
import { type Address, shown } from "../hosts.ts";
import type { Jail, JailSite } from "../system.ts";
import { mountArguments } from "./mounts.ts";
import { seccompFilter } from "./seccomp.ts";

const HOLDER = "--unshare-user --unshare-net --unshare-pid --unshare-ipc --as-pid-1 --cap-drop ALL".split(" ");
/** As the first process it collects orphans, and no command can kill it. When its input closes, the kernel ends them all. */
const HOLD = "trap '' HUP INT QUIT TERM; echo held; read -r _";
/** Runs for a moment in the sandbox's network. It opens the sockets that it is asked for, and hands each to this process. */
const LISTEN = `JSON.parse(process.argv[1]).forEach(({ host, port = 0 }, index) => {
  const server = require("node:net").createServer().listen(port, host === "localhost" ? "127.0.0.1" : host);
  server.once("listening", () => process.send({ index }, server));
  server.once("error", ({ message }) => process.send({ index, problem: message }));
});
process.once("disconnect", () => process.exit());`;
const REFUSED = `The kernel may refuse user namespaces here. On Ubuntu 24.04 or later, give bwrap an AppArmor profile with "userns". In Docker, add --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined.`;

const cannotStart = (cause: Words, cure: Words): ReinsError =>
  unsupported(say`The sandbox cannot start: ${cause} ${cure}`);

export async function openBubblewrap(site: JailSite): Promise<Jail> {
  const { supervisor, env, bash } = site;
  const locate = (program: string, name: string): string => {
    const path = findBinary(program, searchPathOf(env));
    if (path !== undefined) return path;
    throw cannotStart(`${program} is not on PATH.`, `Install ${name}, as with: apt-get install ${name}`);
  };
  const [bwrap, nsenter] = [locate("bwrap", "bubblewrap"), locate("nsenter", "util-linux")];
  const filter = seccompFilter();
  if (filter === undefined) throw cannotStart(`the processor is ${process.arch}.`, "Use an x64 or arm64 machine.");
  const file = (name: string): Promise<string> => supervisor.privateFile(name, "");
  const [filterPath, mountsPath] = [await file("seccomp"), await file("mounts")];
  const blanks = { hidden: await file("hidden"), denied: await file("denied") };
  await Promise.all([writeFile(filterPath, filter), chmod(blanks.denied, 0)]);

  const holder = await hold(bwrap, site);
  const join = [nsenter, `--target=${holder}`, "--user", "--net", "--preserve-credentials"];
  const confine = [bwrap, "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--args", "8", "--seccomp", "9"];
  const words = [...join, "--pid", "--mount", "--ipc", ...confine].map(shellWord).join(" ");
  let written = "";
  return {
    entry: `${words} --chdir "$PWD" -- ${shellWord(bash)} "$@" 8<${shellWord(mountsPath)} 9<${shellWord(filterPath)}`,
    async show(view) {
      const text = `${mountArguments(view, blanks).join("\0")}\0`;
      if (text === written) return;
      await writeFile(`${mountsPath}.next`, text, { mode: 0o600 });
      await rename(`${mountsPath}.next`, mountsPath);
      written = text;
    },
    listen: (addresses) => listen(join, addresses, site.signal),
    hasJobs() {
      try {
        return readdirSync(`/proc/${holder}/root/proc`).some((name) => Number(name) > 1);
      } catch {
        return true;
      }
    },
  };
}

/** Starts the holder, and resolves with its process id once its namespaces are ready. */
async function hold(bwrap: string, { supervisor, bash, signal }: JailSite): Promise<number> {
  const held = deferred<number>();
  let said = "";
  const push = (chunk: Buffer): void => {
    said += chunk;
    const pid = /"child-pid": *(\d+)/.exec(said)?.[1];
    if (pid !== undefined && said.includes("held\n")) held.resolve(Number(pid));
    else if (said.includes("held\n"))
      held.reject(cannotStart(`${bwrap} did not act as bubblewrap does.`, "Install it again."));
  };
  const mounts = ["--dev-bind", "/", "/", "--proc", "/proc"];
  // bubblewrap closes the descriptor that it reports on.
  const args = ["-c", 'exec "$@" 3>&1', "sh", bwrap, ...HOLDER, ...mounts, "--info-fd", "3", "--", bash, "-c", HOLD];
  const output = { push, end() {} };
  await supervisor.start({
    binary: "/bin/sh",
    args,
    cwd: "/",
    env: {},
    output,
    stopsAtEndOfInput: true,
    keepProcesses: false,
  });
  void supervisor.ended.then((how) => held.reject(cannotStart(`bubblewrap ${how}: ${supervisor.stderr}\n`, REFUSED)));
  return unlessAborted(held.promise, signal);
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
