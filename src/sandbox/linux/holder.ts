// The first process of a sandbox. It holds the session's network and process table, and the mounts for its next command.
import type { ReinsError } from "../../core/errors.ts";
import { say, unsupported, type Words } from "../../support/problems.ts";
import { type Deferred, deferred, unlessAborted } from "../../support/waiting.ts";
import { lines } from "../../wire/framing.ts";
import type { JailSite } from "../system.ts";

const OWN = "--unshare-user --unshare-net --unshare-pid --unshare-ipc --as-pid-1 --cap-drop ALL".split(" ");
/**
 * As the first process it collects orphans, and no command can kill it. When its input closes, the kernel ends them all.
 * A line with an id has it take hold of that process's mounts, and an empty line makes those the current ones.
 */
const HOLD = `trap '' HUP INT QUIT TERM; echo held
while read -r id; do if [[ $id ]]; then exec 8<"/proc/$id/ns/mnt"; else exec 7<&8; fi; echo "done $?"; done`;

export const REFUSED = `The kernel may refuse user namespaces here. On Ubuntu 24.04 or later, give bwrap an AppArmor profile with "userns". In Docker, add --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined.`;

export const cannotStart = (cause: Words, cure: Words): ReinsError =>
  unsupported(say`The sandbox cannot start: ${cause} ${cure}`);

export interface Holder {
  pid: number;
  /** The file of the current mount namespace. */
  mounts: string;
  /** The sandbox's own /proc, as this process reaches it. */
  processes: string;
  /** Takes hold of the mounts of a process, by its id inside the sandbox. */
  grasp(id: number): Promise<void>;
  /** Makes those the current ones, in one step. */
  adopt(): Promise<void>;
}

/** Resolves once the holder's namespaces are ready. */
export async function startHolder(bwrap: string, { supervisor, bash, signal }: JailSite): Promise<Holder> {
  const [held, identified] = [deferred(), deferred<number>()];
  let reply: Deferred<string> | undefined;
  const onText = (line: string): void => {
    const pid = /"child-pid": *(\d+)/.exec(line)?.[1];
    if (pid !== undefined) identified.resolve(Number(pid));
    else if (line.startsWith("done ")) reply?.resolve(line);
    else if (line === "held") {
      identified.reject(cannotStart(`${bwrap} did not act as bubblewrap does.`, "Install it again."));
      held.resolve();
    }
  };
  const mounts = ["--dev-bind", "/", "/", "--proc", "/proc"];
  await supervisor.start({
    binary: "/bin/sh",
    // bubblewrap closes the descriptor that it reports on.
    args: ["-c", 'exec "$@" 3>&1', "sh", bwrap, ...OWN, ...mounts, "--info-fd", "3", "--", bash, "-c", HOLD],
    cwd: "/",
    env: {},
    output: lines.split({ onText, onTooLong() {} }),
    stopsAtEndOfInput: true,
    keepProcesses: false,
  });
  let hasEnded = false;
  void supervisor.ended.then((how) => {
    hasEnded = true;
    reply?.resolve(how);
    held.reject(cannotStart(`bubblewrap ${how}: ${supervisor.stderr}\n`, REFUSED));
  });
  const [pid] = await unlessAborted(Promise.all([identified.promise, held.promise]), signal);

  async function ask(line: string): Promise<void> {
    reply = deferred<string>();
    supervisor.write(`${line}\n`);
    const answer = hasEnded ? "" : await reply.promise;
    if (hasEnded) throw new Error("the sandbox is lost");
    if (answer !== "done 0") throw new Error(`${bwrap} kept no mounts for its command. Install it again.`);
  }
  return {
    pid,
    mounts: `/proc/${pid}/fd/7`,
    processes: `/proc/${pid}/root/proc`,
    grasp: (id) => ask(`${id}`),
    adopt: () => ask(""),
  };
}
