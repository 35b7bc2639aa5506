import type { AgentName, McpConfig, SettingsOptions } from "../core/types.ts";
import type { ServerStore } from "../stored/servers.ts";
import { loadDriver } from "./registry.ts";

async function settingsOf(agent: AgentName, options: SettingsOptions) {
  return (await import("../stored/place.ts")).storedBy(await loadDriver(agent), options);
}

/** Reads and edits the MCP servers that an agent has in every session. It does not start the agent. */
export function mcpConfig(agent: AgentName, options: SettingsOptions = {}): McpConfig {
  const store = async (): Promise<ServerStore> => {
    const { ServerStore } = await import("../stored/servers.ts");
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
  return (await import("../stored/skill.ts")).writeSkill(settings.skillsFolder(place), options.onWarning ?? (() => {}));
}
