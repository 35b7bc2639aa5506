import { dirname, resolve } from "node:path";
import { problemsError } from "../core/errors.ts";
import type { Hooks } from "../core/options/hooks.ts";
import { obj, objects } from "../support/json.ts";
import type { McpServers } from "../core/mcp.ts";
import type { CommonOptions } from "../core/options.ts";
import { DEFAULT_TOOL_SERVER } from "../core/tools.ts";
import { followLinks } from "../files/links.ts";
import { readJsonFile } from "../files/read-json.ts";
import { isInside } from "../gate/paths.ts";
import { namesTool } from "../policy/rule.ts";
import { buildEnvironment } from "../process/environment.ts";
import { expandVariables, loadMcpServers } from "../tools/mcp-servers.ts";
import type { Definition } from "./format.ts";

const filesOf = ({ mcp }: Definition, cwd: string): string[] =>
  (mcp?.config_files ?? []).map((file) => resolve(cwd, file));

/** A definition's servers, then the caller's. */
export function serversOf(definition: Definition, path: string, given: CommonOptions, cwd: string): McpServers[] {
  const problems: string[] = [];
  const inline = expandVariables(definition.mcp?.servers ?? [], buildEnvironment(given), (problem) =>
    problems.push(`${path}: mcp.servers: ${problem}`),
  );
  if (problems.length > 0) throw problemsError("invalid_file", problems);
  return [filesOf(definition, cwd), inline as McpServers, given.mcpServers ?? []].flat();
}

/** The parts of a definition that would run a command, or send out the caller's variables or files. */
export function partsNeedingTrust(definition: Definition, path: string, cwd: string): string[] {
  const tables = [
    definition.mcp?.servers,
    ...filesOf(definition, cwd).map((file) => obj(readJsonFile(file)).mcpServers),
  ];
  const servers = tables.flatMap((table) => Object.entries(obj(table)));
  const risky = servers.filter(
    ([, server]) => obj(server).command !== undefined || JSON.stringify(server).includes("${"),
  );
  const events = Object.entries(definition.hooks ?? {}).filter(([, groups]) =>
    objects(groups).some(({ hooks }) => objects(hooks).some((hook) => hook.type === "command" || hook.allowedEnvVars)),
  );
  const { schemaFile } = definition;
  const isFar =
    schemaFile && ![cwd, dirname(path)].some((near) => isInside(followLinks(schemaFile), followLinks(near)));
  return [
    ...events.map(([event]) => `a ${event} hook`),
    ...risky.map(([name]) => `the MCP server "${name}"`),
    ...(isFar ? ["an output_schema outside the project"] : []),
  ];
}

/** The caller's hooks, behind one that denies every MCP server but the session's own. */
export function strictHooks({ mcpServers = [], tools = [], hooks, ...options }: CommonOptions): Hooks {
  const { servers } = loadMcpServers([mcpServers].flat(), buildEnvironment(options));
  const names = [...Object.keys(servers), ...tools.map(({ server = DEFAULT_TOOL_SERVER }) => server)];
  const isOwn = (tool: string): boolean => names.some((name) => namesTool({ tool: `mcp__${name}__*` }, tool));
  return {
    ...hooks,
    beforeTool: (call) =>
      call.tool.startsWith("mcp__") && !isOwn(call.tool)
        ? { decision: "deny", reason: "Only the MCP servers of this agent's definition may be used." }
        : hooks?.beforeTool?.(call),
  };
}
