import { join } from "node:path";
import { commonEntry, type StoredPlace, type StoredSettings } from "../../driver/stored.ts";

const folder = ({ env, home }: StoredPlace): string => env.COPILOT_HOME || join(home, ".copilot");

export const stored: StoredSettings = {
  mcpFiles: (place) => [join(folder(place), "mcp-config.json")],
  mcpKey: "mcpServers",
  toEntry: (server) => ({ ...commonEntry(server), type: server.type === "stdio" ? "local" : "http", tools: ["*"] }),
  expands: /\$[{\w]/,
  skillsFolder: (place) => join(folder(place), "skills"),
};
