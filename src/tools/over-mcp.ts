import type { Host, HttpServer, ToolOffer } from "../driver/contract.ts";
import { label, obj, str } from "../support/json.ts";
import { McpToolServer } from "../wire/mcp-server.ts";
import { RequestError } from "../wire/pending.ts";
import { INVALID_PARAMS } from "../wire/rpc.ts";

/** MCP has no field for the id of the model's call, but some clients give it under a key of their own. */
function callIdIn(meta: unknown): string | undefined {
  return str(Object.entries(obj(meta)).find(([key]) => /(^|\/)(toolUseId|callId)$/.test(key))?.[1]);
}

/** An MCP server for each `server` that the tools name. `extra` holds more fields for every tool in the listing. */
export function toolServers(tools: readonly ToolOffer[], host: Host, extra = {}): Map<string, McpToolServer> {
  const serverFor = (server: string): McpToolServer => {
    const own = tools.filter((tool) => tool.server === server);
    return new McpToolServer(server, {
      list: own.map(({ name, description, inputSchema }) => ({ name, description, inputSchema, ...extra })),
      call(params, signal) {
        const tool = own.find(({ name }) => name === params.name);
        if (tool === undefined) throw new RequestError(`Unknown tool: ${label(params.name)}`, INVALID_PARAMS);
        return host.calls.callTool(tool.name, params.arguments, signal, callIdIn(params._meta));
      },
    });
  };
  return new Map([...new Set(tools.map(({ server }) => server))].map((server) => [server, serverFor(server)]));
}

/** Serves the tools on private endpoints, for an agent that takes HTTP servers. */
export async function serveTools(tools: readonly ToolOffer[], host: Host): Promise<Record<string, HttpServer>> {
  const served: Record<string, HttpServer> = {};
  for (const [name, server] of toolServers(tools, host)) {
    const { url, token } = await host.process.serve(({ body, signal }) => server.answer(body, signal));
    served[name] = { type: "http", url, headers: { Authorization: `Bearer ${token}` } };
  }
  return served;
}
