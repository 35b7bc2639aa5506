// What the model and the user are told when the sandbox stops a command.
import { basename } from "node:path";
import { isSettings } from "../policy/paths.ts";
import type { Environment } from "../process/environment.ts";
import { named, say, type Words } from "../support/problems.ts";
import { type Address, shown } from "./hosts.ts";
import type { Mount, View } from "./view.ts";

export const FOR_THE_MODEL = `Shell commands run in a sandbox. They can write only in the project, unless the session is read-only, and in $TMPDIR. .git and the agents' settings are read-only, so git cannot commit, stash or switch branches. Log-ins and secret variables are hidden, and only listed hosts can be reached. If the sandbox stops something that the task needs, do not work around it: tell the user, who can allow it with --sandbox-write, --sandbox-host or --sandbox-env.`;

/** Follows the output of each command that fails, since a subagent has no other word of the sandbox. */
export function afterFailure(writable: readonly string[], hosts: readonly Address[]): string {
  const reach = hosts.length === 0 ? "no host" : `only ${hosts.map(shown).join(", ")}`;
  return `[sandbox] In case this is why it failed: commands can write only in ${[...writable, "$TMPDIR"].join(", ")} (--sandbox-write) and never in .git, reach ${reach} (--sandbox-host), and see no log-ins, denied files or secret variables (--sandbox-env).`;
}

export function refusedHost(address: Address): Words {
  return say`The sandbox stopped a connection to ${shown(address)}. To allow it, add it to ${named("sandbox.hosts")}.`;
}

const UNREACHED =
  /ECONNREFUSED|Connection refused|Failed to connect to|Couldn't connect to|ENOTFOUND|EAI_AGAIN|Could not resolve host|failure in name resolution|Network is unreachable|ENETUNREACH/i;

/** The warnings for what a command's output shows of the sandbox. `secrets` are the variables that it hides. */
export function signsIn(command: string, output: string, view: View, secrets: Environment): Words[] {
  const lines = output
    .slice(-20_000)
    .split("\n")
    .filter((line) => !line.startsWith("[sandbox]"));
  const quoted = (test: (line: string) => boolean): string | undefined => lines.find(test)?.trim().slice(0, 200);
  const write = quoted((line) => /Read-only file system|EROFS/i.test(line));
  const network = quoted((line) => UNREACHED.test(line));
  const denied = view.mounts.filter(({ access }) => access === "denied");
  const read = quoted(
    (line) => /Permission denied|EACCES/i.test(line) && denied.some(({ path }) => line.includes(basename(path))),
  );
  const variable = Object.keys(secrets).find((name) => command.includes(`$${name}`) || command.includes(`\${${name}`));
  const words = write?.split(/[\s'"‘’:]+/) ?? [];
  const isNamed = ({ path }: Mount): boolean => words.some((word) => word !== "" && `/${path}`.endsWith(`/${word}`));
  const guarded = view.mounts.find((mount) => /\brule\b/.test(mount.why ?? "") && isNamed(mount));
  const cure = words.some((word) => isSettings(`/${word}`, ["/"]))
    ? "Git's and the agents' settings are always read-only there."
    : guarded
      ? "A deny rule names that path."
      : say`To allow a folder, add it to {sandbox.write}. In read-only mode, a folder inside the project must be added too.`;
  return [
    write && say`The sandbox stopped a write: ${write}\n${cure}`,
    network && say`The sandbox may have stopped a connection: ${network}\nTo allow a host, add it to {sandbox.hosts}.`,
    read && say`The sandbox stopped a read: ${read}\nA deny rule or {sandbox.denyRead} names that path.`,
    variable && say`The sandbox hides the variable ${variable} from commands. To pass it, add it to {sandbox.passEnv}.`,
  ].filter((one) => typeof one === "object");
}
