// What the plugin and the host say to each other.

import type { JsonObject } from "../../../support/json.ts";

/** What the launch leaves in the variable REINS_OPENCODE. */
export interface PluginLink {
  url: string;
  token: string;
  /** The launch set npm_config_offline, which the user had not. It is meant for start-up alone. */
  forcedOffline: boolean;
  /** The user's values of variables that the launch changed and OpenCode itself goes on reading. */
  shell: Record<string, string>;
}

export type GateLost = "The connection to the permission gate was lost, so this is denied.";

export type ServerConfig = JsonObject & { type?: string; environment?: Record<string, string> };

export interface PluginSettings {
  cwd: string;
  /** OpenCode believes that it works in this folder, while its tools are pointed at `cwd`. */
  addDirs?: readonly string[];
  standIn: string;
  systemPrompt?: string | undefined;
  /** The session's MCP servers, in OpenCode's shape. */
  servers: Record<string, ServerConfig>;
  /** The host must be asked before each model request. */
  capped: boolean;
}

/** How to treat one message to a session, and the model requests that follow it. */
export interface MessageRules {
  hiddenTools: string[];
  /** Whether the files that it mentions with `@` may reach the model. */
  attachments: boolean;
  appendSystemPrompt?: string | undefined;
  /** Why the message must not be stored or sent. */
  refusal?: string | undefined;
}

export type CallRuling = { allow: true; args?: JsonObject | undefined } | { allow: false; reason: string };

/** The answer to the plugin's greeting. */
export interface SessionTools {
  /** The in-process tools, by the name that the model sees. */
  tools: Record<string, { description: string; inputSchema: JsonObject }>;
}

/** What a call of an in-process tool gave. With `isError`, `output` is the error. */
export interface ToolOutcome {
  output: string;
  isError: boolean;
  attachments?: JsonObject[];
}
