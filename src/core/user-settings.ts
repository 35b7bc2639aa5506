import type { AgentName } from "./native/agents.ts";
import type { McpServer } from "./options/mcp.ts";
import type { CommonOptions } from "./options.ts";

/**
 * Selects the account whose settings are changed. Without these options, reins uses the settings that the agent would
 * use if you started it here.
 */
export interface SettingsOptions extends Pick<CommonOptions, "configDir" | "env" | "inheritEnv"> {
  /** Called with each warning, such as one about a malformed entry. */
  onWarning?: ((message: string) => void) | undefined;
}

/** An MCP server in an agent's own settings. */
export type StoredMcpServer = {
  /** The agent whose settings hold the server. */
  agent: AgentName;
  /** The server's name. */
  name: string;
  /** Whether the server is enabled in those settings. */
  enabled: boolean;
} & (
  | {
      /** The agent starts the server as a process. */
      type: "stdio";
      /** The server's executable. */
      command: string;
      /** The executable's arguments. */
      args: readonly string[];
      /** The server's environment variables. */
      env: Readonly<Record<string, string>>;
    }
  | {
      /** The agent connects to the server at a URL. */
      type: "http" | "sse";
      /** The server's URL. */
      url: string;
      /** The HTTP headers of each request. */
      headers: Readonly<Record<string, string>>;
      /** The name of the environment variable that holds the server's token. */
      bearerTokenEnvVar?: string | undefined;
    }
);

/**
 * The MCP servers in one agent's user settings, as {@link mcpConfig} returns them. An edit changes only that server's
 * entry in the file.
 */
export interface McpConfig {
  /**
   * Stores a server, and replaces any server of that name. `bearerTokenEnvVar` names the environment variable that
   * holds an HTTP server's token.
   */
  add(
    name: string,
    server: McpServer & { bearerTokenEnvVar?: string | undefined },
  ): Promise<{ path: string; replaced: boolean }>;
  /** Removes a server. Resolves with `false` if there was none of that name. */
  remove(name: string): Promise<boolean>;
  /**
   * Lists the servers. The values of headers and environment variables are `[hidden]` unless `reveal` is set. A
   * malformed entry is skipped with a warning.
   */
  list(options?: { reveal?: boolean | undefined }): Promise<StoredMcpServer[]>;
}
