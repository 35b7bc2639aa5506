import type { ServerTable } from "../../driver/contract.ts";
import { type JsonObject, obj } from "../../support/json.ts";
import { unsupported } from "../../support/problems.ts";

/** The servers in the protocol's shape. Every agent takes stdio servers, and HTTP ones only if its greeting says so. */
export function serverList(
  servers: ServerTable,
  hello: JsonObject,
  literal: (value: string) => string = (value) => value,
): JsonObject[] {
  const takesHttp = obj(obj(hello.agentCapabilities).mcpCapabilities).http === true;
  const pairs = (values: Readonly<Record<string, string>>): JsonObject[] =>
    Object.entries(values).map(([name, value]) => ({ name, value: literal(value) }));
  return Object.entries(servers).map(([name, server]) => {
    if (server.type === "stdio") return { name, command: server.command, args: server.args, env: pairs(server.env) };
    if (takesHttp) return { type: "http", name, url: server.url, headers: pairs(server.headers) };
    throw unsupported(
      `This agent takes no HTTP MCP servers over ACP, which "${name}" needs, as all in-process tools do. Use a stdio server.`,
    );
  });
}
