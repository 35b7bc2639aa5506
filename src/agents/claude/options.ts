/** Claude Code's own options. Paths are as Claude Code reads them, so relative ones start at `cwd`. */
export interface ClaudeOptions {
  /** `--permission-mode`. Makes `native` the default of `permissions.mode`. */
  permissionMode?: "default" | "acceptEdits" | "plan" | "dontAsk" | "auto" | "bypassPermissions" | undefined;
  /** `--allowedTools`, in Claude Code's rule syntax. Makes `native` the default of `permissions.mode`. */
  allowedTools?: readonly string[] | undefined;
  /** `--mcp-config`. */
  mcpConfigFiles?: readonly string[] | undefined;
  /** `--strict-mcp-config`. */
  strictMcpConfig?: boolean | undefined;
  /** `--add-dir`. The gate still asks about paths outside `cwd`, unless a rule allows them. */
  addDirs?: readonly string[] | undefined;
  /** `--file`. */
  files?: readonly string[] | undefined;
  /** `--plugin-dir`. */
  pluginDirs?: readonly string[] | undefined;
  /** `--plugin-url`. */
  pluginUrls?: readonly string[] | undefined;
  /** `--betas`. */
  betas?: readonly string[] | undefined;
  /** `--settings`: a file's path, or the settings themselves. */
  settings?: string | Record<string, unknown> | undefined;
  /** `--setting-sources`. An empty list loads none. */
  settingSources?: readonly ("user" | "project" | "local")[] | undefined;
  /** `--name`. */
  name?: string | undefined;
  /** `--from-pr`: resumes the session that is linked to a pull request, by number or URL. */
  fromPr?: string | number | undefined;
  /** `--fallback-model`. */
  fallbackModel?: string | undefined;
  /** The executable that `profile` runs. Default: `claudewheel`. */
  claudewheelBinary?: string | undefined;
  /** `--max-turns`: the most model requests for one prompt. */
  maxTurns?: number | undefined;
}
