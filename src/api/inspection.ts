import type { AgentInstallation, Health, ModelInfo } from "../core/inspection.ts";
import type { AgentName, Capabilities, CommonOptions, SandboxSupport, SessionOptions } from "../core/types.ts";
import { agentNames, loadDriver } from "./registry.ts";
import { open } from "./sessions.ts";

/** Reports which features an agent supports, and why it lacks the others. Starts no process. */
export async function capabilities(agent: AgentName): Promise<Capabilities> {
  return structuredClone((await loadDriver(agent)).capabilities);
}

/**
 * Looks for every agent on `PATH`, and asks each one for its version. Calls no model. With `versions: false`, no
 * executable is run.
 */
export async function detectAgents(
  options: Pick<CommonOptions, "env" | "inheritEnv"> & {
    /** `false` only looks for the executables, and runs none. */
    versions?: boolean | undefined;
  } = {},
): Promise<AgentInstallation[]> {
  const { findInstallation } = await import("./installation.ts");
  const found = await Promise.all(
    agentNames.map(async (agent) => {
      const installation = await findInstallation(await loadDriver(agent), options);
      return installation ? [{ agent, ...installation }] : [];
    }),
  );
  return found.flat();
}

/**
 * Sends one tiny prompt without tools, and reports whether the agent and the model answered. The check fails at the
 * agent's second retry, or after `timeoutMs` (default: 60 seconds). Rejects only for invalid options.
 */
export async function checkHealth(options: SessionOptions & { timeoutMs?: number | undefined }): Promise<Health> {
  const { probeHealth } = await import("./health.ts");
  const { timeoutMs, ...sessionOptions } = options ?? {};
  return probeHealth(sessionOptions, timeoutMs, (changes, problems) =>
    open({ ...sessionOptions, ...changes }, problems),
  );
}

/** Reports whether the sandbox works on this machine, by running one command in it. Starts no agent. */
export async function checkSandbox(options: Pick<CommonOptions, "env" | "inheritEnv"> = {}): Promise<SandboxSupport> {
  return (await import("./sandbox-check.ts")).trySandbox(options);
}

/** Lists the values that the `model` option accepts. Starts the agent, but calls no model. */
export async function listModels(options: SessionOptions): Promise<ModelInfo[]> {
  const session = await open(
    options && { ...options, fallback: undefined, permissions: { bestEffort: true, ...options.permissions } },
  );
  try {
    return await session.listModels();
  } finally {
    await session.close();
  }
}
