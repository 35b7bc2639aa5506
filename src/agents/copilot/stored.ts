import { join } from "node:path";
import { commonEntry, type StoredPlace, type StoredSettings } from "../../driver/stored.ts";

export const copilotFolder = ({ env, home }: StoredPlace): string => env.COPILOT_HOME || join(home, ".copilot");

export const stored: StoredSettings = {
  mcpFiles: (place) => [join(copilotFolder(place), "mcp-config.json")],
  mcpKey: "mcpServers",
  toEntry: (server) => ({ ...commonEntry(server), type: server.type === "stdio" ? "local" : "http", tools: ["*"] }),
  expands: /\$[{\w]/,
  skillsFolder: (place) => join(copilotFolder(place), "skills"),
};
