import { existsSync } from "node:fs";
import * as z from "zod";
import type { McpServer } from "../core/types.ts";
import type { StoredPlace, StoredServer, StoredSettings } from "../driver/contract.ts";
import { readEntries, writeEntry } from "../files/entries.ts";
import { compact, isObject, type JsonObject, obj } from "../support/json.ts";
import { invalidOptions, refuse } from "../support/problems.ts";
import { problemsWith } from "../support/schema.ts";
import { completeServer, serverProblems } from "../tools/mcp-servers.ts";

const HIDDEN = "[hidden]";

const texts = z.record(z.string(), z.coerce.string()).default({});
const enabled = z.boolean().default(true);
const LISTED = {
  stdio: z.object({ command: z.string().min(1), args: z.array(z.string()).default([]), env: texts, enabled }),
  http: z.object({ url: z.string().min(1), headers: texts, bearerTokenEnvVar: z.string().optional(), enabled }),
};
const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "must be a variable's name, and not its value.")
  .optional();

export type ListedServer = { name: string; enabled: boolean } & (
  | StoredServer
  | (Omit<Extract<StoredServer, { type: "http" }>, "type"> & { type: "sse" })
);

/** The MCP servers in one agent's own settings. */
export class ServerStore {
  readonly #settings: StoredSettings;
  readonly #place: StoredPlace;
  readonly #warn: (message: string) => void;

  constructor(settings: StoredSettings, place: StoredPlace, warn: (message: string) => void) {
    this.#settings = settings;
    this.#place = place;
    this.#warn = warn;
  }

  list(reveal: boolean): ListedServer[] {
    const merged = new Map<string, { entry: unknown; path: string }>();
    for (const path of this.#settings.mcpFiles(this.#place)) {
      for (const [name, entry] of Object.entries(this.#entries(path))) {
        merged.set(name, { entry: isObject(entry) ? { ...obj(merged.get(name)?.entry), ...entry } : entry, path });
      }
    }
    return [...merged].flatMap(([name, { entry, path }]) => {
      const fields = this.#settings.fromEntry?.(obj(entry)) ?? obj(entry);
      const type = fields.url === undefined ? "stdio" : "http";
      const [problem] =
        fields.command !== undefined && type === "http"
          ? ["it has both a command and a URL"]
          : problemsWith(LISTED[type], fields);
      if (problem !== undefined) {
        this.#warn(`${path}: the server "${name}" is skipped, since it is malformed (${problem.replace(/\.$/, "")}).`);
        return [];
      }
      const server: JsonObject = LISTED[type].parse(fields);
      const key = type === "stdio" ? "env" : "headers";
      if (!reveal) server[key] = Object.fromEntries(Object.keys(obj(server[key])).map((one) => [one, HIDDEN]));
      return compact({
        name,
        type: fields.type === "sse" && type === "http" ? "sse" : type,
        ...server,
      }) as ListedServer;
    });
  }

  async add(
    name: string,
    given: McpServer & { bearerTokenEnvVar?: string | undefined },
  ): Promise<{ path: string; replaced: boolean }> {
    const server = checked(name, given);
    const { mcpKey, expands, toEntry } = this.#settings;
    const holders = this.#holders(name);
    const existing = this.#writable.filter(existsSync);
    const withServers = existing.find((one) => Object.keys(this.#entries(one)).length > 0);
    const path = holders[0] ?? withServers ?? existing[0] ?? (this.#writable[0] as string);
    await writeEntry(path, mcpKey, name, toEntry(server));
    // The agent would merge what is left of it elsewhere into the new entry.
    for (const other of holders.slice(1)) await writeEntry(other, mcpKey, name, undefined);
    const values =
      server.type === "stdio" ? { args: server.args.join(" "), ...server.env } : { url: server.url, ...server.headers };
    for (const [key] of Object.entries(values).filter(([, value]) => expands?.test(value)))
      this.#warn(`${path}: the agent will take a part of ${key} in "${name}" for a variable, and fill it in.`);
    return { path, replaced: holders.length > 0 };
  }

  async remove(name: string): Promise<boolean> {
    const holders = this.#holders(name);
    for (const path of holders) await writeEntry(path, this.#settings.mcpKey, name, undefined);
    if (holders.length === 0) this.#warn(`There is no server "${name}" in ${this.#writable[0]}.`);
    return holders.length > 0;
  }

  get #writable(): string[] {
    return (this.#settings.writableFiles ?? this.#settings.mcpFiles)(this.#place);
  }

  #entries(path: string): JsonObject {
    return readEntries(path, this.#settings.mcpKey);
  }

  #holders(name: string): string[] {
    if (typeof name !== "string") throw invalidOptions("The server's name must be a string.");
    return this.#writable.filter((path) => Object.hasOwn(this.#entries(path), name));
  }
}

function checked(name: string, given: McpServer & { bearerTokenEnvVar?: string | undefined }): StoredServer {
  const { bearerTokenEnvVar, ...fields } = obj(given);
  const problems = [
    ...serverProblems(name, compact(fields), "servers"),
    ...problemsWith(variableName, bearerTokenEnvVar, ["bearerTokenEnvVar"]),
  ];
  if (
    bearerTokenEnvVar !== undefined &&
    (fields.url === undefined || Object.keys(obj(fields.headers)).some((key) => /^authorization$/i.test(key)))
  )
    problems.push('"bearerTokenEnvVar" needs a "url", and takes the place of an Authorization header.');
  refuse(problems);
  const server = completeServer(given);
  return server.type === "http" ? { ...server, bearerTokenEnvVar: given.bearerTokenEnvVar } : server;
}
