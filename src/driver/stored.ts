import type { JsonObject } from "../support/json.ts";
import type { HttpServer, StdioServer } from "./offers.ts";
import type { Places } from "./tool-table.ts";

export type StoredPlace = Places & { env: Readonly<Record<string, string>> };

export type StoredServer = StdioServer | (HttpServer & { bearerTokenEnvVar?: string | undefined });

/** Where and how one agent keeps its user's MCP servers and skills. */
export interface StoredSettings {
  /** JSON or TOML files. Later ones win. */
  mcpFiles(place: StoredPlace): string[];
  /** Those of them that may be written, the one to create first. Default: all. */
  writableFiles?(place: StoredPlace): string[];
  /** The top-level key that holds the servers by name. */
  readonly mcpKey: string;
  toEntry(server: StoredServer): JsonObject;
  /** An entry with the keys of `.mcp.json`, which the caller checks. Default: the entry itself. */
  fromEntry?(entry: JsonObject): JsonObject;
  /** Finds what the agent would replace in a stored value. */
  readonly expands?: RegExp;
  skillsFolder(place: StoredPlace): string;
}

/** A server in the shape of `.mcp.json`. `reference` spells a variable as the agent does in a header. */
export function commonEntry(server: StoredServer, reference = (name: string) => `\${${name}}`): StoredServer {
  if (server.type === "stdio") return server;
  const { bearerTokenEnvVar: variable, ...rest } = server;
  return variable ? { ...rest, headers: { ...rest.headers, Authorization: `Bearer ${reference(variable)}` } } : rest;
}
