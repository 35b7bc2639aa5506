/** The `native` options of Codex. */
export interface CodexOptions {
  /**
   * Runs commands in Codex's own sandbox. `permissions` still applies first. Default: no sandbox, but the user's Codex
   * setting in the mode `native`.
   */
  sandbox?: "read-only" | "workspace-write" | "danger-full-access" | undefined;
  /**
   * Keys of `config.toml` for this session, such as `model_verbosity`. Keys that reins sets to enforce `permissions`
   * take precedence.
   */
  config?: Record<string, unknown> | undefined;
}
