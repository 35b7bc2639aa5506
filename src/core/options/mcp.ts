/**
 * An MCP server: a process to start, or a URL that speaks streamable HTTP. Variables in the values are not expanded.
 */
export type McpServer =
  | {
      /** The transport. Default: `stdio`. */
      type?: "stdio" | undefined;
      /** The server's executable. */
      command: string;
      /** The executable's arguments. Other users of the machine can see them, so put secrets in `env`. */
      args?: readonly string[] | undefined;
      /** Environment variables for the server. */
      env?: Readonly<Record<string, string>> | undefined;
    }
  | {
      /** The transport. Default: `http`. */
      type?: "http" | undefined;
      /** The server's URL. */
      url: string;
      /** HTTP headers for each request. */
      headers?: Readonly<Record<string, string>> | undefined;
    };

/** Servers by name, or the path of a file in the shape of `.mcp.json`. */
export type McpServers = string | Readonly<Record<string, McpServer>>;
