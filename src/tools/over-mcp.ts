import type { Host } from "../driver/host.ts";
import { label } from "../support/json.ts";
import type { HttpServer } from "../core/mcp.ts";
import type { ToolOffer } from "../core/tools.ts";
import { McpToolServer } from "../wire/mcp-server.ts";
import { RequestError } from "../wire/pending.ts";
import { INVALID_PARAMS } from "../wire/rpc.ts";

/** An MCP server for each `server` that the tools name. `extra` holds more fields for every tool in the listing. */
export function toolServers(tools: readonly ToolOffer[], host: Host, extra = {}): Map<string, McpToolServer> {
  const serverFor = (server: string): McpToolServer => {
    const own = tools.filter((tool) => tool.server === server);
    return new McpToolServer(server, {
      list: own.map(({ name, description, inputSchema }) => ({ name, description, inputSchema, ...extra })),
      call(params, signal) {
        const tool = own.find(({ name }) => name === params.name);
        if (tool === undefined) throw new RequestError(`Unknown tool: ${label(params.name)}`, INVALID_PARAMS);
        return host.callTool(tool.name, params.arguments, signal);
      },
    });
  };
  return new Map([...new Set(tools.map(({ server }) => server))].map((server) => [server, serverFor(server)]));
}

/** Serves the tools on private endpoints, for an agent that takes HTTP servers. */
export async function serveTools(tools: readonly ToolOffer[], host: Host): Promise<Record<string, HttpServer>> {
  const served: Record<string, HttpServer> = {};
  for (const [name, server] of toolServers(tools, host)) {
    const { url, token } = await host.serve(({ body, signal }) => server.answer(body, signal));
    served[name] = { type: "http", url, headers: { Authorization: `Bearer ${token}` } };
  }
  return served;
}
