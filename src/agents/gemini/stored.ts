import { join } from "node:path";
import { commonEntry, type StoredPlace, type StoredSettings } from "../../driver/stored.ts";

const folder = ({ env, home }: StoredPlace): string => join(env.GEMINI_CLI_HOME || home, ".gemini");

export const stored: StoredSettings = {
  mcpFiles: (place) => [join(folder(place), "settings.json")],
  mcpKey: "mcpServers",
  toEntry: (server) => ({ ...commonEntry(server), type: server.type === "http" ? "http" : undefined }),
  fromEntry: (entry) => ({ ...entry, url: entry.httpUrl ?? entry.url }),
  expands: /\$[{\w]/,
  skillsFolder: (place) => join(folder(place), "skills"),
};
