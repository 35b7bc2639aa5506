import * as z from "zod";
import type { McpServer, McpServers } from "../core/types.ts";
import type { HttpServer, ServerTable, StdioServer } from "../driver/contract.ts";
import { pluginVariables } from "../files/plugin.ts";
import { readJsonFile } from "../files/read-json.ts";
import { isObject, type JsonObject, lookUp, obj } from "../support/json.ts";
import { problemsError } from "../support/problems.ts";
import { name, plainText, problemsWith, strictObject } from "../support/schema.ts";
import { didYouMean } from "../support/suggest.ts";

const SERVER_NAME = /^[A-Za-z\d](?!.*__)[\w-]*$/;
const VARIABLE = /\$\{(\w+)(?::-([^}]*))?\}/g;

const table = (key: RegExp, value: z.ZodType): z.ZodType =>
  z.record(z.string().regex(key), value, {
    error: ({ code }) => (code === "invalid_key" ? "is not a valid name." : undefined),
  });

const SHAPES = {
  stdio: { command: name, args: z.array(plainText).optional(), env: table(/^[^=\0]+$/, plainText).optional() },
  http: {
    url: z.url({ protocol: /^https?$/, error: "must be an http or https URL." }),
    headers: table(/^[\w!#$%&'*+.^`|~-]+$/, z.string().regex(/^[^\r\n\0]*$/, "must be one line.")).optional(),
  },
};
const KEYS = ["type", ...Object.keys(SHAPES.stdio), ...Object.keys(SHAPES.http)];

/** Every problem with one server. No value is quoted, since it may be a secret. */
export function serverProblems(serverName: string, server: unknown, at: string): string[] {
  const where = `${at}.${serverName}`;
  if (!SERVER_NAME.test(serverName))
    return [`${where}: a server's name may hold only letters, digits, "-" and single "_".`];
  if (!isObject(server)) return [`${where}: must be an object with "command" or "url".`];
  if (server.type === "sse")
    return [`${where}: not every agent speaks SSE. Use the server's streamable HTTP address, with the type "http".`];
  if ((server.command === undefined) === (server.url === undefined))
    return [`${where}: needs either "command" or "url", and not both.`];
  const type = server.url === undefined ? "stdio" : "http";
  const schema = strictObject({ type: z.literal(type).optional(), ...SHAPES[type] });
  return problemsWith(schema, server, [at, serverName]);
}

export function completeServer(server: McpServer): StdioServer | HttpServer {
  const {
    command = "",
    args = [],
    env = {},
    url,
    headers = {},
  } = server as Partial<Omit<StdioServer & Omit<HttpServer, "type">, "type">>;
  return url === undefined ? { type: "stdio", command, args, env } : { type: "http", url, headers };
}

/** Gathers a session's servers. Of two with one name, the later wins. `env` gives a file's variables their values. */
export function loadMcpServers(
  sources: readonly McpServers[],
  env: Readonly<Record<string, string>>,
): { servers: ServerTable; warnings: string[] } {
  const servers: Record<string, StdioServer | HttpServer> = {};
  const warnings: string[] = [];
  for (const source of sources) {
    const problems: string[] = [];
    const isFile = typeof source === "string";
    const entries = isFile ? readServers(source, env, problems, warnings) : Object.entries(source);
    problems.push(...entries.flatMap(([key, server]) => serverProblems(key, server, "mcpServers")));
    if (problems.length > 0) {
      const located = problems.map((problem) => (isFile ? `${source}: ${problem}` : problem));
      throw problemsError(isFile ? "invalid_file" : "invalid_options", located);
    }
    for (const [key, server] of entries) servers[key] = completeServer(server as McpServer);
  }
  return { servers, warnings };
}

/** A file is shared with other programs, so a key of theirs is a warning, and a server that is switched off is left out. */
function readServers(
  path: string,
  given: Readonly<Record<string, string>>,
  problems: string[],
  warnings: string[],
): [string, unknown][] {
  const content = obj(readJsonFile(path));
  // A plugin's file has its servers at the top level.
  const isBare = Object.values(content).some((one) => (obj(one).command ?? obj(one).url) !== undefined);
  const { $schema, ...bare } = content;
  const { mcpServers = isBare ? bare : undefined } = content;
  const env = { ...pluginVariables(path), ...given };
  if (!isObject(mcpServers)) problems.push('needs the shape { "mcpServers": { "<name>": { "command" or "url" } } }.');

  return Object.entries(obj(mcpServers)).flatMap(([serverName, server]): [string, unknown][] => {
    if (!isObject(server)) return [[serverName, server]];
    const { disabled, enabled, ...fields } = server;
    if (disabled === true || enabled === false) return [];
    const at = `mcpServers.${serverName}`;
    const known: JsonObject = {};
    for (const [key, value] of Object.entries(fields)) {
      if (KEYS.includes(key)) known[key] = expandVariables(value, env, (problem) => problems.push(`${at}: ${problem}`));
      else warnings.push(`${path}: ${at}.${key} is not used.${didYouMean(key, KEYS)}`);
    }
    known.type = lookUp({ local: "stdio", "streamable-http": "http" }, known.type) ?? known.type;
    return [[serverName, known]];
  });
}

/** Fills `${NAME}` and `${NAME:-default}` in every text of a value. */
export function expandVariables(
  value: unknown,
  env: Readonly<Record<string, string>>,
  complain: (problem: string) => void,
): unknown {
  const expand = (one: unknown): unknown => expandVariables(one, env, complain);
  if (Array.isArray(value)) return value.map(expand);
  if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, expand(one)]));
  if (typeof value !== "string") return value;
  return value.replace(VARIABLE, (whole, variable: string, fallback: string | undefined) => {
    const found = lookUp(env, variable);
    if (found === undefined && fallback === undefined)
      complain(`the variable ${variable} is not set. Set it, or write \${${variable}:-default}.`);
    return found || (fallback ?? found ?? whole);
  });
}
