import { loadSchema, type PermissionMode, ReinsError, type SessionOptions } from "../../index.ts";
import { runnableDefinition } from "../commands/definitions.ts";
import type { Person } from "../terminal/person.ts";
import type { DefinitionFlags, TurnFlags } from "./flags.ts";
import { chooseAgent, turnOptions } from "./session-options.ts";

export type SessionFlags = TurnFlags & DefinitionFlags;

/**
 * The options of a session, from the flags and the definition that they name. `person` may be asked for the agent.
 * `defaultMode` holds where neither a flag nor the definition names a mode, and outranks REINS_MODE.
 */
export async function flaggedOptions(
  flags: SessionFlags,
  person?: Person,
  defaultMode?: PermissionMode,
): Promise<SessionOptions> {
  const isDefined = (flags.agentName ?? flags.agentFile) !== undefined;
  if (flags.var !== undefined && !isDefined)
    throw new ReinsError("invalid_options", "--var needs a definition. Give --agent-name or --agent-file.");
  const definition = isDefined ? await runnableDefinition(undefined, flags) : undefined;
  const agent = await chooseAgent(flags, person, definition?.agent);
  const output = flags.schema === undefined ? undefined : await loadSchema(flags.schema);
  const mode = flags.mode ?? (definition?.permissions.mode === undefined ? defaultMode : undefined);
  const flagged = { ...turnOptions(agent, { ...flags, ...(mode && { mode }) }, definition), output };
  return definition?.options({ ...flagged, variables: flags.var }) ?? flagged;
}
