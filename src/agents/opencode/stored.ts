import { join } from "node:path";
import { commonEntry, type StoredPlace, type StoredSettings } from "../../driver/stored.ts";

const usualFolder = ({ env, home }: StoredPlace): string =>
  join(env.XDG_CONFIG_HOME || join(home, ".config"), "opencode");
const folder = (place: StoredPlace): string => place.env.OPENCODE_CONFIG_DIR || usualFolder(place);
const filesIn = (path: string): string[] => [join(path, "opencode.json"), join(path, "opencode.jsonc")];
const oldFile = (place: StoredPlace): string => join(usualFolder(place), "config.json");

export const stored: StoredSettings = {
  // OPENCODE_CONFIG_DIR is read after the usual folder, and not in its place.
  mcpFiles: (place) => [...new Set([oldFile(place), ...filesIn(usualFolder(place)), ...filesIn(folder(place))])],
  writableFiles: (place) => [...filesIn(folder(place)), ...(place.env.OPENCODE_CONFIG_DIR ? [] : [oldFile(place)])],
  mcpKey: "mcp",
  toEntry(given) {
    const server = commonEntry(given, (name) => `{env:${name}}`);
    if (server.type === "http") return { ...server, type: "remote" };
    return { type: "local", command: [server.command, ...server.args], environment: server.env };
  },
  fromEntry(entry) {
    const [command, ...args] = [entry.command].flat();
    return { ...entry, command, args, env: entry.environment };
  },
  expands: /\{(env|file):/,
  skillsFolder: (place) => join(folder(place), "skills"),
};
