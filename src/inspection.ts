import type { Capabilities } from "./core/capabilities.ts";
import type { ModelInfo } from "./driver/driver.ts";
import type { CommonOptions } from "./core/options.ts";
import type { Failure } from "./core/result.ts";
import { type AgentName, agentNames, loadDriver } from "./registry.ts";
import { open, type SessionOptions } from "./sessions.ts";

/** What {@link detectAgents} found of one agent. */
export interface AgentInstallation {
  agent: AgentName;
  displayName: string;
  installed: boolean;
  /** The executable's absolute path. */
  path?: string | undefined;
  version?: string | undefined;
  /** The version that reins is tested with. */
  testedVersion: string;
  /** Why an installed agent did not tell its version. */
  problem?: string | undefined;
  installCommand: string;
}

/** The outcome of {@link checkHealth}. */
export interface Health {
  healthy: boolean;
  /** Present when it is not healthy. */
  error?: Failure | undefined;
  durationMs: number;
}

/** What an agent can do, and why it cannot do the rest. Starts nothing. */
export async function capabilities(agent: AgentName): Promise<Capabilities> {
  return structuredClone((await loadDriver(agent)).capabilities);
}

/** Looks for every agent on `PATH`, and asks each one found for its version, in parallel. Calls no model. */
export async function detectAgents(
  options: Pick<CommonOptions, "env" | "inheritEnv"> & {
    /** `false` only looks for the executables, and runs none. */
    versions?: boolean | undefined;
  } = {},
): Promise<AgentInstallation[]> {
  const { findInstallation } = await import("./api/installation.ts");
  const found = await Promise.all(
    agentNames.map(async (agent) => {
      const installation = await findInstallation(await loadDriver(agent), options);
      return installation ? [{ agent, ...installation }] : [];
    }),
  );
  return found.flat();
}

/**
 * Sends one tiny prompt, with no tools, and reports whether the agent and model answered. It gives up on
 * an agent's second retry, or after `timeoutMs` (default: 60 seconds). Only invalid options reject.
 */
export async function checkHealth(options: SessionOptions & { timeoutMs?: number | undefined }): Promise<Health> {
  const { probeHealth } = await import("./api/health.ts");
  const { timeoutMs, ...sessionOptions } = options ?? {};
  return probeHealth(sessionOptions, timeoutMs, (changes, problems) =>
    open({ ...sessionOptions, ...changes }, problems),
  );
}

/** The names that `model` accepts. It starts the agent, and calls no model. */
export async function listModels(options: SessionOptions): Promise<ModelInfo[]> {
  const session = await open(options && { ...options, permissions: { bestEffort: true, ...options.permissions } });
  try {
    return await session.listModels();
  } finally {
    await session.close();
  }
}
