import { isDeepStrictEqual } from "node:util";
import type { DriverOptions, Host, HttpServer, StdioServer, ToolOffer } from "../../driver/contract.ts";
import { serverNameTaken } from "../../driver/kit/failures.ts";
import { Follower } from "../../files/follow.ts";
import { dataUrl } from "../../support/image.ts";
import { type JsonObject, label, obj, objects, parseObject, str } from "../../support/json.ts";
import { UNTIMED } from "../../wire/pending.ts";
import type { RpcPeer } from "../../wire/rpc.ts";
import { forbidden } from "./account/requirements.ts";
import { TIMEOUT_SECONDS } from "./gate.ts";

function specOf({ directName, description, inputSchema }: ToolOffer): JsonObject {
  return { name: directName, description, inputSchema };
}

/** The in-process tools as `thread/start` takes them. */
export function dynamicTools(tools: readonly ToolOffer[]): JsonObject[] | undefined {
  return tools.length === 0 ? undefined : tools.map((tool) => ({ type: "function", ...specOf(tool) }));
}

/** A stored thread keeps the tools that it began with, and takes no others (seen in 0.177.3). These must go by MCP. */
export function toolsMissingFrom(thread: JsonObject, tools: readonly ToolOffer[], host: Host): ToolOffer[] {
  const kept = host.process.observe("kept by the thread", () => {
    let header: JsonObject | undefined;
    new Follower(str(thread.path) ?? "", (line) => {
      header ??= obj(parseObject(line));
    }).read();
    return objects(obj(header?.payload).dynamic_tools).map(({ name, description, inputSchema }) => {
      return { name, description, inputSchema };
    });
  });
  return tools.filter((tool) => !kept.some((one) => isDeepStrictEqual(one, specOf(tool))));
}

/** Codex would merge two servers of one name key by key, and so send the user's headers to the other's address. */
export async function refuseTakenNames(rpc: RpcPeer, cwd: string, names: readonly string[]): Promise<void> {
  if (names.length === 0) return;
  const stored = obj(obj((await rpc.request("config/read", { cwd })).config).mcp_servers);
  const taken = names.find((name) => Object.hasOwn(stored, name));
  if (taken !== undefined) throw serverNameTaken(taken);
}

/** Requirements that list the allowed servers switch the others off, and no notification says so (seen in 0.177.3). */
export async function refuseForbiddenServers(rpc: RpcPeer, threadId: string, names: readonly string[]): Promise<void> {
  for (const serverName of names) {
    const query = { threadId, serverName, detail: "toolsAndAuthOnly" };
    const { data } = await rpc.request("mcpServerStatus/list", query, UNTIMED);
    if (objects(data).some(({ runtimeStatus }) => runtimeStatus === "disabled"))
      throw forbidden(`the MCP server "${serverName}"`, "Leave it out");
  }
}

/** The thread's settings for the session's MCP servers, and for those that carry in-process tools. */
export function serverConfig({ mcpServers, cwd }: DriverOptions, own: Record<string, HttpServer>): JsonObject {
  const entry = (server: StdioServer | HttpServer): JsonObject =>
    server.type === "http"
      ? { url: server.url, http_headers: server.headers }
      : { command: server.command, args: server.args, env: server.env, cwd };
  const likeHostTools = {
    required: true,
    tool_timeout_sec: TIMEOUT_SECONDS,
    default_tools_approval_mode: "approve",
    // Otherwise the model has to search for them.
    omit_tools_from: ["deferred"],
  };
  return Object.fromEntries([
    ...Object.entries(mcpServers).map(([name, server]) => [`mcp_servers.${name}`, entry(server)]),
    ...Object.entries(own).map(([name, server]) => [`mcp_servers.${name}`, { ...entry(server), ...likeHostTools }]),
  ]);
}

/** Answers `item/tool/call`. */
export async function callTool(
  params: JsonObject,
  tools: readonly ToolOffer[],
  host: Host,
  signal: AbortSignal,
): Promise<JsonObject> {
  const name = tools.find(({ directName }) => directName === params.tool)?.name ?? label(params.tool);
  const { content, isError } = await host.calls.callTool(name, params.arguments, signal, str(params.callId));
  const contentItems = content.map((part) =>
    part.type === "text" ? { type: "inputText", text: part.text } : { type: "inputImage", imageUrl: dataUrl(part) },
  );
  return { success: !isError, contentItems };
}
