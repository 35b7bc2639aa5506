import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { DriverOptions, StoredPlace } from "../../driver/contract.ts";
import { absolutePath, type Places } from "../../driver/tool-table.ts";
import { type JsonObject, obj, parseObject, str } from "../../support/json.ts";

export function agentFolder({ env }: Pick<DriverOptions, "env">, places: Places): string {
  return absolutePath(env.PI_CODING_AGENT_DIR || "~/.pi/agent", places);
}

function read(path: string): JsonObject {
  return (existsSync(path) ? parseObject(readFileSync(path, "utf8")) : undefined) ?? {};
}

/** Where sessions are kept when the checkout has no say. */
export function usersSessionFolder(options: Pick<DriverOptions, "env">, places: Places): string {
  const folder = agentFolder(options, places);
  const chosen = options.env.PI_CODING_AGENT_SESSION_DIR || str(read(join(folder, "settings.json")).sessionDir);
  if (chosen) return absolutePath(chosen, places);
  return join(folder, "sessions", `--${places.cwd.replace(/^[/\\]/, "").replace(/[/\\:]/g, "-")}--`);
}

/** Where a directory's sessions may be: a trusted checkout's settings can choose another folder. */
export function sessionFolders(place: StoredPlace): string[] {
  const chosen = str(read(join(place.cwd, ".pi", "settings.json")).sessionDir);
  return [...new Set([usersSessionFolder(place, place), ...(chosen ? [absolutePath(chosen, place)] : [])])];
}

/** The user's skills, which Pi lists for the model to read. */
export function skillFolders(options: DriverOptions, places: Places): string[] {
  return [join(agentFolder(options, places), "skills"), absolutePath("~/.agents/skills", places)];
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
