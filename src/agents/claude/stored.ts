import { join } from "node:path";
import { commonEntry, type StoredSettings } from "../../driver/stored.ts";

export const stored: StoredSettings = {
  mcpFiles: ({ env, home }) => [join(env.CLAUDE_CONFIG_DIR || home, ".claude.json")],
  mcpKey: "mcpServers",
  toEntry: (server) => ({ ...commonEntry(server) }),
  expands: /\$\{\w+/,
  skillsFolder: ({ env, home }) => join(env.CLAUDE_CONFIG_DIR || join(home, ".claude"), "skills"),
};
