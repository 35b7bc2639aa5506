/** An MCP server: a program to start, or a URL that speaks streamable HTTP. Values are taken as they are. */
export type McpServer =
  | {
      type?: "stdio" | undefined;
      command: string;
      /** Other users of the machine can see these. Put secrets in `env`. */
      args?: readonly string[] | undefined;
      env?: Readonly<Record<string, string>> | undefined;
    }
  | { type?: "http" | undefined; url: string; headers?: Readonly<Record<string, string>> | undefined };

/** Servers by name, or the path of a file in the shape of `.mcp.json`. */
export type McpServers = string | Readonly<Record<string, McpServer>>;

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
