import type { TextPart } from "../core/types.ts";
import type { Image } from "../support/image.ts";
import type { JsonObject } from "../support/json.ts";

export interface StdioServer {
  type: "stdio";
  command: string;
  args: readonly string[];
  env: Readonly<Record<string, string>>;
}

export interface HttpServer {
  type: "http";
  url: string;
  headers: Readonly<Record<string, string>>;
}

/** Checked servers by name, with nothing left out. */
export type ServerTable = Readonly<Record<string, StdioServer | HttpServer>>;

/** An in-process tool as a driver offers it. */
export interface ToolOffer {
  name: string;
  server: string;
  /** Its name among the agent's own tools: `name`, unless one of those has it. */
  directName: string;
  description: string;
  inputSchema: JsonObject;
}

/** What a call of an in-process tool gave, in MCP's shape. */
export interface ToolReply {
  content: (TextPart | Image)[];
  isError: boolean;
}
