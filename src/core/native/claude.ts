/** The `native` options of Claude Code. Relative paths start at `cwd`. */
export interface ClaudeOptions {
  /**
   * Claude Code's own permission mode (`--permission-mode`). With this option, `permissions.mode` defaults to `native`.
   */
  permissionMode?: "default" | "acceptEdits" | "plan" | "dontAsk" | "auto" | "bypassPermissions" | undefined;
  /**
   * Allow rules in Claude Code's syntax (`--allowedTools`). With this option, `permissions.mode` defaults to `native`.
   */
  allowedTools?: readonly string[] | undefined;
  /** Files of MCP servers to load (`--mcp-config`). */
  mcpConfigFiles?: readonly string[] | undefined;
  /** Ignores the MCP servers in Claude Code's settings (`--strict-mcp-config`). */
  strictMcpConfig?: boolean | undefined;
  /**
   * More directories for Claude Code (`--add-dir`). reins still asks about paths outside `cwd`, so the common `addDirs`
   * option is usually the right one.
   */
  addDirs?: readonly string[] | undefined;
  /** File resources to download at the start (`--file`). */
  files?: readonly string[] | undefined;
  /** Directories of plugins to load (`--plugin-dir`). */
  pluginDirs?: readonly string[] | undefined;
  /** URLs of plugins to load (`--plugin-url`). */
  pluginUrls?: readonly string[] | undefined;
  /** Beta headers for API requests (`--betas`). */
  betas?: readonly string[] | undefined;
  /** More settings, as a file's path or as an object (`--settings`). */
  settings?: string | Record<string, unknown> | undefined;
  /** Which settings files to load (`--setting-sources`). An empty list loads none. */
  settingSources?: readonly ("user" | "project" | "local")[] | undefined;
  /** The session's display name (`--name`). */
  name?: string | undefined;
  /** Resumes the session that is linked to a pull request, by number or URL (`--from-pr`). */
  fromPr?: string | number | undefined;
  /** The model to use when the main model is overloaded (`--fallback-model`). */
  fallbackModel?: string | undefined;
  /** The executable that `profile` runs. Default: `claudewheel`. */
  claudewheelBinary?: string | undefined;
  /** The maximum number of model calls for one prompt (`--max-turns`). */
  maxTurns?: number | undefined;
}
