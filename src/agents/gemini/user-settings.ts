import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DriverOptions } from "../../driver/contract.ts";
import { absolutePath } from "../../driver/tool-table.ts";
import { type JsonObject, obj, str, strings } from "../../support/json.ts";
import { parse } from "../../vendored/jsonc-parser.ts";
import { geminiFolder } from "./chats.ts";

const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
};

/** The little that reins must know of Gemini CLI's settings to put the gate in front of them. */
export interface UserSettings {
  /** The user's `.gemini` folder. */
  folder: string;
  authType: string | undefined;
  /** The MCP servers with `trust`, whose calls never ask, whatever a policy says. */
  trustedServers: string[];
  policyFiles: { path: string; text: string }[];
  /** The entries of `tools.exclude`. */
  excludedTools: string[];
  /** The commands that `tools.core` and `tools.allowed` narrow the shell to. None means no limit. */
  shellPrefixes: string[];
  respectsGitIgnore: boolean;
}

function read(path: string): JsonObject {
  return existsSync(path) ? obj(parse(readFileSync(path, "utf8"))) : {};
}

function policyFilesAt(path: string): string[] {
  const stats = statSync(path, { throwIfNoEntry: false });
  const paths = stats?.isDirectory() ? readdirSync(path).map((name) => join(path, name)) : [path];
  return paths.filter((one) => one.endsWith(".toml") && existsSync(one));
}

export function readUserSettings({ env, cwd, home: usualHome, trustProject }: DriverOptions): UserSettings {
  const home = env.GEMINI_CLI_HOME || usualHome;
  const folder = geminiFolder({ env, cwd, home });
  const system =
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDERS[process.platform] ?? "/etc/gemini-cli", "settings.json");
  const defaults = env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system), "system-defaults.json");
  const own = [defaults, join(folder, "settings.json"), system].map(read);
  // Whether Gemini CLI trusts the project is its own affair, so what the project says is only ever used to restrict.
  const all = trustProject ? [...own, read(join(cwd, ".gemini", "settings.json"))] : own;

  const listed = (key: string): string[] => own.flatMap((layer) => strings(layer[key]));
  const tools = (key: string): string[] => all.flatMap((layer) => strings(obj(layer.tools)[key]));
  const userPolicies = listed("policyPaths").length > 0 ? listed("policyPaths") : [join(folder, "policies")];
  const servers = all.flatMap(({ mcpServers }) => Object.entries(obj(mcpServers)));
  return {
    folder,
    authType: own.flatMap(({ security }) => str(obj(obj(security).auth).selectedType) ?? []).at(-1),
    trustedServers: [...new Set(servers.flatMap(([name, server]) => (obj(server).trust ? name : [])))],
    policyFiles: [...listed("adminPolicyPaths"), ...userPolicies]
      .flatMap((path) => policyFilesAt(absolutePath(path, { cwd, home })))
      .map((path) => ({ path, text: readFileSync(path, "utf8") })),
    respectsGitIgnore: all.every(({ context }) => obj(obj(context).fileFiltering).respectGitIgnore !== false),
    excludedTools: tools("exclude"),
    shellPrefixes: [...tools("core"), ...tools("allowed")].flatMap(
      (entry) => /^(?:run_shell_command|ShellTool)\((.+)\)$/.exec(entry)?.[1] ?? [],
    ),
  };
}
