import { join } from "node:path";
import { commonEntry, type StoredSettings } from "../../driver/stored.ts";
import { isObject, str } from "../../support/json.ts";
import { agentFolder } from "./user-files.ts";

function replaced(values: unknown, pattern: RegExp, replacement: string): unknown {
  if (!isObject(values)) return values;
  return Object.fromEntries(
    Object.entries(values).map(([name, one]) => [name, str(one)?.replace(pattern, replacement) ?? one]),
  );
}

export const stored: StoredSettings = {
  mcpFiles: (place) => [join(agentFolder(place, place), "mcp.json")],
  mcpKey: "mcpServers",
  toEntry(server) {
    const { type, ...entry } = commonEntry(server);
    // Pi would run a value that begins with `!`.
    const key = type === "stdio" ? "env" : "headers";
    // By default a server's tools hide behind a script tool.
    return { ...entry, [key]: replaced(Reflect.get(entry, key), /^!/, "$$!"), exposure: "direct" };
  },
  fromEntry: (entry) => ({
    ...entry,
    env: replaced(entry.env, /^\$!/, "!"),
    headers: replaced(entry.headers, /^\$!/, "!"),
  }),
  expands: /\$[{\w$!]/,
  skillsFolder: (place) => join(agentFolder(place, place), "skills"),
};
