import { problemsError, problemsOf, ReinsError } from "./core/errors.ts";
import type { CommonOptions } from "./core/options.ts";
import type { Permissions } from "./core/permissions.ts";
import type { Tool } from "./core/tools.ts";
import type { JsonSchema } from "./core/options/user-schema.ts";
import { type AgentName, agentNames, type NativeOptions } from "./registry.ts";
import type { SessionOptions } from "./sessions.ts";

/** What a caller adds to a definition. Its options replace the definition's, but the restrictions of both hold. */
export interface DefinitionOptions extends CommonOptions {
  /** Default: the definition's. */
  agent?: AgentName | undefined;
  native?: NativeOptions[AgentName] | undefined;
  /** A value for each of the definition's `variables`, and for nothing else. */
  variables?: Readonly<Record<string, string>> | undefined;
  /** A function for each of its `tools`, and for nothing else. */
  handlers?: Readonly<Record<string, Tool["run"]>> | undefined;
}

/** A checked `.agent.toml` file. */
export interface AgentDefinition {
  readonly name: string;
  readonly path: string;
  readonly formatVersion: number;
  readonly version?: string | undefined;
  readonly description?: string | undefined;
  readonly agent?: AgentName | undefined;
  readonly model?: string | undefined;
  /** The names in its templates. */
  readonly variables: readonly string[];
  /** The names of its tools, whose handlers the caller gives. */
  readonly tools: readonly string[];
  readonly permissions: Permissions;
  readonly output?: JsonSchema | undefined;
  /** The options for `ask` or `startSession`. */
  options(given?: DefinitionOptions): SessionOptions;
}

/**
 * Reads a definition by its path, or by its name from `.reins/agents` or `.claudestream/agents` in `cwd`.
 * Rejects with `invalid_file`, which lists every problem in it.
 */
export async function loadAgent(
  nameOrPath: string,
  { cwd }: { cwd?: string | undefined } = {},
): Promise<AgentDefinition> {
  const [
    { locate, readDefinition },
    { agentOf, sessionOptions, variablesOf },
    { ownPermissions },
    { definitionFlags },
  ] = await Promise.all([
    import("./definitions/find.ts"),
    import("./definitions/options.ts"),
    import("./definitions/permissions.ts"),
    import("./agents/claude/definition-flags.ts"),
  ]);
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

/** Every definition in `cwd`, by name. If any is not valid, it rejects with the problems of them all. */
export async function listAgents({ cwd }: { cwd?: string | undefined } = {}): Promise<AgentDefinition[]> {
  const paths = (await import("./definitions/find.ts")).definitionsIn(cwd ?? ".").values();
  const outcomes = await Promise.allSettled([...paths].map((path) => loadAgent(path, { cwd })));
  const failures = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.reason] : []));
  if (failures.length === 0)
    return outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? outcome.value : []));
  throw (
    failures.find((error) => !(error instanceof ReinsError)) ??
    problemsError("invalid_file", failures.flatMap(problemsOf))
  );
}

/** Writes an `.agent.json` of claudestream as an `.agent.toml` beside it. The warnings name what was left out. */
export async function migrateAgent(
  nameOrPath: string,
  { cwd }: { cwd?: string | undefined } = {},
): Promise<{ path: string; warnings: string[] }> {
  const [{ locate }, { migrate }] = await Promise.all([
    import("./definitions/find.ts"),
    import("./definitions/migrate.ts"),
  ]);
  return migrate(locate(nameOrPath, cwd ?? "."), agentNames);
}
