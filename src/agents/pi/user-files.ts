import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { DriverOptions } from "../../driver/driver.ts";
import { type JsonObject, obj, parseObject, str } from "../../support/json.ts";
import { absolutePath, type Places } from "../../driver/tool-table.ts";

export function agentFolder({ env }: Pick<DriverOptions, "env">, places: Places): string {
  return absolutePath(env.PI_CODING_AGENT_DIR || "~/.pi/agent", places);
}

function read(path: string): JsonObject {
  return (existsSync(path) ? parseObject(readFileSync(path, "utf8")) : undefined) ?? {};
}

/** Where sessions are kept when the checkout has no say. */
export function usersSessionFolder(options: DriverOptions, places: Places): string {
  const folder = agentFolder(options, places);
  const chosen = options.env.PI_CODING_AGENT_SESSION_DIR || str(read(join(folder, "settings.json")).sessionDir);
  if (chosen) return absolutePath(chosen, places);
  return join(folder, "sessions", `--${places.cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`);
}

type Server = { name: string; enabled: boolean };

/** The MCP servers of the user and of the checkout. No command of Pi's lists them. */
export function mcpServers(options: DriverOptions, places: Places): Record<"userServers" | "projectServers", Server[]> {
  const serversIn = (folder: string): Server[] =>
    Object.entries(obj(read(join(folder, "mcp.json")).mcpServers)).map(([name, server]) => {
      return { name, enabled: obj(server).enabled !== false };
    });
  return {
    userServers: serversIn(agentFolder(options, places)),
    projectServers: options.trustProject ? serversIn(join(places.cwd, ".pi")) : [],
  };
}
