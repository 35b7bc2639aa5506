import { ReinsError } from "../core/errors.ts";
import type { AgentDefinition, AgentName, SessionOptions } from "../core/types.ts";
import { problemsError } from "../support/problems.ts";
import { agentNames } from "./registry.ts";

/**
 * Reads a definition by its path, or by its name from `.reins/agents` or `.claudestream/agents` in `cwd`.
 * Rejects with `invalid_file`, which lists every problem in it.
 */
export async function loadAgent(
  nameOrPath: string,
  { cwd }: { cwd?: string | undefined } = {},
): Promise<AgentDefinition> {
  const { locate, readDefinition } = await import("../definitions/find.ts");
  const { agentOf, sessionOptions, variablesOf } = await import("../definitions/options.ts");
  const { ownPermissions } = await import("../definitions/permissions.ts");
  const { definitionFlags } = await import("../agents/claude/definition-flags.ts");
  const path = locate(nameOrPath, cwd ?? ".");
  const definition = readDefinition(path, agentNames);
  const { name, version, description, model, tools = [] } = definition;
  return {
    name,
    path,
    formatVersion: definition.format_version,
    version,
    description,
    agent: agentOf(definition) as AgentName | undefined,
    model,
    variables: variablesOf(definition),
    tools: tools.map((tool) => tool.name),
    permissions: ownPermissions(definition),
    output: definition.output_schema,
    options: (given) =>
      sessionOptions(definition, path, { ...given, cwd: given?.cwd ?? cwd }, definitionFlags) as SessionOptions,
  };
}

/**
 * Loads every agent definition in `cwd`, sorted by name. If any definition is invalid, it rejects with the problems of
 * all of them.
 */
export async function listAgents({ cwd }: { cwd?: string | undefined } = {}): Promise<AgentDefinition[]> {
  const paths = (await import("../definitions/find.ts")).definitionsIn(cwd ?? ".").values();
  const outcomes = await Promise.allSettled([...paths].map((path) => loadAgent(path, { cwd })));
  const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
  if (failures.length === 0)
    return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  throw (
    failures.find((error) => !(error instanceof ReinsError)) ??
    problemsError(
      "invalid_file",
      failures.flatMap((error: ReinsError) => error.problems),
    )
  );
}

/** Writes an `.agent.json` of claudestream as an `.agent.toml` beside it. The warnings name what was left out. */
export async function migrateAgent(
  nameOrPath: string,
  { cwd }: { cwd?: string | undefined } = {},
): Promise<{ path: string; warnings: string[] }> {
  const { locate } = await import("../definitions/find.ts");
  const { migrate } = await import("../definitions/migrate.ts");
  return migrate(locate(nameOrPath, cwd ?? "."), agentNames);
}
