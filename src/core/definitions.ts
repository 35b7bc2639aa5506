import type { AgentName, NativeOptions, SessionOptions } from "./native/agents.ts";
import type { Permissions } from "./options/permissions.ts";
import type { Tool } from "./options/tools.ts";
import type { JsonSchema } from "./options/user-schema.ts";
import type { CommonOptions } from "./options.ts";

/**
 * The options that a caller adds to an agent definition. They replace the definition's options, but the restrictions of
 * both apply.
 */
export interface DefinitionOptions extends CommonOptions {
  /** The agent to run. Default: the definition's agent. */
  agent?: AgentName | undefined;
  /** Options that only this agent has. See {@link NativeOptions}. */
  native?: NativeOptions[AgentName] | undefined;
  /** A value for each of the definition's `variables`. An unknown name is an error. */
  variables?: Readonly<Record<string, string>> | undefined;
  /** A function for each of the definition's `tools`. An unknown name is an error. */
  handlers?: Readonly<Record<string, Tool["run"]>> | undefined;
}

/** A validated `.agent.toml` file, as {@link loadAgent} returns it. */
export interface AgentDefinition {
  /** The definition's name. */
  readonly name: string;
  /** The path of the file. */
  readonly path: string;
  /** The version of the file format. */
  readonly formatVersion: number;
  /** The version that the author gave the definition. */
  readonly version?: string | undefined;
  /** What the definition is for. */
  readonly description?: string | undefined;
  /** The agent that the definition names. */
  readonly agent?: AgentName | undefined;
  /** The model that the definition names. */
  readonly model?: string | undefined;
  /** The names of the variables in the definition's templates. */
  readonly variables: readonly string[];
  /** The names of the definition's tools. The caller passes a handler for each. */
  readonly tools: readonly string[];
  /** The definition's permission policy. */
  readonly permissions: Permissions;
  /** The JSON Schema of the answer. */
  readonly output?: JsonSchema | undefined;
  /** Builds the options for {@link ask} or {@link startSession}. */
  options(given?: DefinitionOptions): SessionOptions;
}
