import { dirname, resolve } from "node:path";
import type { CommonOptions, Hooks, McpServers } from "../core/types.ts";
import { followLinks } from "../files/links.ts";
import { readJsonFile } from "../files/read-json.ts";
import { isInside } from "../policy/paths.ts";
import { namesTool } from "../policy/rule.ts";
import { buildEnvironment } from "../process/environment.ts";
import { obj, objects } from "../support/json.ts";
import { refuse } from "../support/problems.ts";
import { expandVariables, loadMcpServers } from "../tools/mcp-servers.ts";
import { DEFAULT_TOOL_SERVER } from "../tools/toolbox.ts";
import type { Definition } from "./format.ts";

const filesOf = ({ mcp }: Definition, cwd: string): string[] =>
  (mcp?.config_files ?? []).map((file) => resolve(cwd, file));

/** A definition's servers, then the caller's. */
export function serversOf(definition: Definition, path: string, given: CommonOptions, cwd: string): McpServers[] {
  const problems: string[] = [];
  const inline = expandVariables(definition.mcp?.servers ?? [], buildEnvironment(given), (problem) =>
    problems.push(`${path}: mcp.servers: ${problem}`),
  );
  refuse(problems, "invalid_file");
  return [filesOf(definition, cwd), inline as McpServers, given.mcpServers ?? []].flat();
}

/** The parts of a definition that would run a command, reach more folders, or send out the caller's variables, files or conversation. */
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
    ...(definition.permissions?.sandbox ? ["[permissions.sandbox]"] : []),
    ...(definition.add_dirs?.length ? ["add_dirs"] : []),
    ...(definition.fallback?.length ? ["fallback"] : []),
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
