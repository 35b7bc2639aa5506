import type { DriverOptions, ToolOffer, ToolReply } from "../../../driver/contract.ts";
import type { Image } from "../../../support/image.ts";
import { dataUrl } from "../../../support/image.ts";
import type { JsonObject } from "../../../support/json.ts";
import { textOf } from "../../../support/json.ts";
import { mcpToolName } from "../tools.ts";
import type { ServerConfig, ToolOutcome } from "./plugin-protocol.ts";

/** Names that OpenCode gives a meaning without listing them as tools. */
const RESERVED = new Set(["invalid", "execute", "external_directory", "plan_enter"]);

/** The session's MCP servers as OpenCode takes them. */
export function serverConfigs({ mcpServers, cwd }: DriverOptions): Record<string, ServerConfig> {
  const entries = Object.entries(mcpServers).map(([name, server]) => [
    name,
    server.type === "stdio"
      ? { type: "local", command: [server.command, ...server.args], environment: server.env, cwd }
      : // OAuth would store a registration among the user's own.
        { type: "remote", url: server.url, headers: server.headers, oauth: false },
  ]);
  return Object.fromEntries(entries);
}

/** The in-process tools by native name. One that could be taken for a tool of an MCP server goes by its full name. */
export function nameTools(tools: readonly ToolOffer[], servers: readonly string[]): Map<string, ToolOffer> {
  const isTaken = (name: string): boolean =>
    RESERVED.has(name) || servers.some((server) => name.startsWith(mcpToolName(server, "")));
  return new Map(
    tools.map((tool) => [isTaken(tool.directName) ? `mcp__${tool.server}__${tool.name}` : tool.directName, tool]),
  );
}

export function imagePart(image: Image): JsonObject {
  return { type: "file", mime: image.mimeType, url: dataUrl(image) };
}

export function outcomeOf({ content, isError }: ToolReply): ToolOutcome {
  const output = textOf(content);
  const attachments = content.flatMap((part) => (part.type === "image" ? [imagePart(part)] : []));
  return { output: output || "The result is attached.", isError, attachments };
}
