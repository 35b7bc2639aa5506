// What a client may choose. It can tighten the operator's policy, and never loosen it.
import { isAbsolute, relative, sep } from "node:path";
import type { McpServer, PermissionMode, SessionOptions } from "../../index.ts";
import { invalidOptions } from "../../support/problems.ts";
import { realFolder } from "../../support/real-folder.ts";
import type { ClientServer } from "./requests.ts";

/** From the strictest to the freest. `native` is none of them: the agent's settings may allow more or less. */
const MODES = [
  { id: "read-only", name: "Read-only", description: "Reads the project, and changes nothing" },
  { id: "ask", name: "Ask", description: "Asks before it edits a file or runs a command" },
  { id: "edit", name: "Edit", description: "Edits the project without asking" },
  { id: "allow-all", name: "Allow all", description: "Does all that no rule denies, without asking" },
] as const;
const NATIVE = { id: "native", name: "Native", description: "Follows the agent's own settings" } as const;

export interface Mode {
  id: PermissionMode;
  name: string;
  description: string;
}

/** The operator's mode, and the stricter ones. */
export function modesUpTo(mode: PermissionMode): Mode[] {
  return mode === "native" ? [NATIVE] : MODES.slice(0, MODES.findIndex(({ id }) => id === mode) + 1);
}

/** Whether the options hold something that starts at `cwd`, and would mean another thing in a subfolder. */
function dependsOnFolder({ permissions = {}, sandbox, addDirs, hookSettings, mcpServers }: SessionOptions): boolean {
  const { allow = [], deny = [], only = [], writePaths } = permissions;
  const { write, denyRead } = typeof sandbox === "object" ? sandbox : {};
  const hasPath = (rule: string): boolean => rule.includes("(") && !/^\s*(bash|web_?fetch)\(/i.test(rule);
  const lists = [writePaths, write, denyRead, addDirs, hookSettings, mcpServers];
  // Under `native`, the policy is in the settings of the folder.
  if (permissions.mode === "native") return true;
  return [...allow, ...deny, ...only].some(hasPath) || lists.some((one) => [one ?? []].flat().length > 0);
}

/** The real path of the folder that a client names: the operator's, or one inside it. */
export function sessionFolder(options: SessionOptions & { cwd: string }, given: string): string {
  const refuse = (why: string): Error =>
    invalidOptions(`cwd: ${given} ${why}. To work there, start reins serve acp with that folder as --cwd.`);
  if (!isAbsolute(given)) throw invalidOptions(`cwd: must be an absolute path, and is ${JSON.stringify(given)}.`);
  const real = realFolder(given);
  if (real === undefined) throw invalidOptions(`cwd: ${given} is not a directory.`);
  const way = relative(options.cwd, real).split(sep);
  if (real === options.cwd) return real;
  if (way[0] === "..") throw refuse(`lies outside ${options.cwd}`);
  // Git's and the agents' settings are protected by their place below `cwd`.
  if (way.some((name) => name.startsWith("."))) throw refuse(`is a hidden folder of ${options.cwd}`);
  if (dependsOnFolder(options)) throw refuse(`is not ${options.cwd}, to which the server's policy refers`);
  return real;
}

/** A client's servers as the library takes them. An editor lets a server have any name, and the agents do not. */
export function serverTable(servers: readonly ClientServer[]): Record<string, McpServer> {
  const table = (pairs: ClientServer["env"]): Record<string, string> | undefined =>
    pairs && Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  const entries = servers.map(({ name, type, command, args, env, url, headers }) => [
    name.match(/[A-Za-z\d]+(?:[_-][A-Za-z\d]+)*/g)?.join("_") ?? "server",
    url === undefined ? { command, args, env: table(env) } : { type, url, headers: table(headers) },
  ]);
  const named = Object.fromEntries(entries);
  if (Object.keys(named).length < servers.length) throw invalidOptions("mcpServers: two servers have the same name.");
  return named;
}
