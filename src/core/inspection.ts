import type { AgentName } from "./native/agents.ts";
import type { Failure } from "./result.ts";

/** What {@link detectAgents} found out about one agent. */
export interface AgentInstallation {
  /** The agent's name, as the `agent` option takes it. */
  agent: AgentName;
  /** The product's name, such as `Claude Code`. */
  displayName: string;
  /** Whether the executable was found. */
  installed: boolean;
  /** The executable's absolute path. */
  path?: string | undefined;
  /** The installed version. */
  version?: string | undefined;
  /** The version that reins is tested with. */
  testedVersion: string;
  /** The oldest version that reins accepts. */
  oldestVersion: string;
  /** Why an installed agent cannot be used: it did not report its version, or the version is too old. */
  problem?: string | undefined;
  /** The shell command that installs the agent. */
  installCommand: string;
}

/** The result of {@link checkHealth}. */
export interface Health {
  /** Whether the agent and the model answered. */
  healthy: boolean;
  /** Why the check failed. */
  error?: Failure | undefined;
  /** How long the check took. */
  durationMs: number;
}

/** A model that the `model` option accepts. */
export interface ModelInfo {
  /** The value for the `model` option. */
  id: string;
  /** The model's name for display. */
  displayName?: string | undefined;
}
