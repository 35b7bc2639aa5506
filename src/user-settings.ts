import type { McpServer } from "./core/mcp.ts";
import type { CommonOptions } from "./core/options.ts";
import { type AgentName, loadDriver } from "./registry.ts";
import type { ServerStore } from "./stored/servers.ts";

/** Whose settings are meant. Left out, they are those that the agent would use if it were started from here. */
export interface SettingsOptions extends Pick<CommonOptions, "configDir" | "env" | "inheritEnv"> {
  onWarning?: ((message: string) => void) | undefined;
}

/** An MCP server in an agent's own settings. */
export type StoredMcpServer = { agent: AgentName; name: string; enabled: boolean } & (
  | { type: "stdio"; command: string; args: readonly string[]; env: Readonly<Record<string, string>> }
  | {
      type: "http" | "sse";
      url: string;
      headers: Readonly<Record<string, string>>;
      bearerTokenEnvVar?: string | undefined;
    }
);

/** The MCP servers in the user's settings for one agent. Only the one entry of a file ever changes. */
export interface McpConfig {
  /** Stores a server, in the place of any of that name. `bearerTokenEnvVar` names a variable that holds an HTTP server's token. */
  add(
    name: string,
    server: McpServer & { bearerTokenEnvVar?: string | undefined },
  ): Promise<{ path: string; replaced: boolean }>;
  /** Resolves with whether there was such a server. */
  remove(name: string): Promise<boolean>;
  /** The values of headers and variables are `[hidden]` unless `reveal` is set. A malformed entry is a warning. */
  list(options?: { reveal?: boolean | undefined }): Promise<StoredMcpServer[]>;
}

async function settingsOf(agent: AgentName, options: SettingsOptions) {
  return (await import("./stored/place.ts")).storedBy(await loadDriver(agent), options);
}

/** Reads and edits the MCP servers that an agent has in every session. It does not start the agent. */
export function mcpConfig(agent: AgentName, options: SettingsOptions = {}): McpConfig {
  const store = async (): Promise<ServerStore> => {
    const { ServerStore } = await import("./stored/servers.ts");
    return new ServerStore(...(await settingsOf(agent, options)), options.onWarning ?? (() => {}));
  };
  return {
    add: async (name, server) => (await store()).add(name, server),
    remove: async (name) => (await store()).remove(name),
    list: async ({ reveal = false } = {}) => (await store()).list(reveal).map((server) => ({ agent, ...server })),
  };
}

/** Installs, for one agent, the skill that teaches it to hand work to other agents. Resolves with the file's path. */
export async function installSkill(agent: AgentName, options: SettingsOptions = {}): Promise<string> {
  const [settings, place] = await settingsOf(agent, options);
  return (await import("./stored/skill.ts")).writeSkill(settings.skillsFolder(place), options.onWarning ?? (() => {}));
}
