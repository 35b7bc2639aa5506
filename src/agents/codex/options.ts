/** Codex's own options. */
export interface CodexOptions {
  /**
   * Runs commands in Codex's operating-system sandbox, beneath the gate. Default: none, so that an
   * allowed call does the same as on every agent; under the mode `native`, the user's own setting.
   */
  sandbox?: "read-only" | "workspace-write" | "danger-full-access" | undefined;
  /** Keys of `config.toml` for this session, such as `model_verbosity`. Those that the policy sets come first. */
  config?: Record<string, unknown> | undefined;
}
