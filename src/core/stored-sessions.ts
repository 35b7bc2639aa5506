import type { AgentName } from "./native/agents.ts";
import type { CommonOptions } from "./options.ts";

/** A session that an agent has stored, as {@link listSessions} lists it. */
export interface SessionEntry {
  /** The agent that stored the session. */
  agent: AgentName;
  /** The session's id, which the `resume` option takes. */
  id: string;
  /** The session's working directory. */
  cwd: string;
  /** The session's name, or else the start of its first prompt: one line of at most 100 characters. */
  title: string;
  /** When the session last changed, as an ISO 8601 time. */
  updatedAt: string;
}

/**
 * The options of {@link readSession}. Without them, reins reads the sessions that the agent would find if you started
 * it here.
 */
export interface ReadSessionOptions
  extends Pick<
    CommonOptions,
    "cwd" | "configDir" | "env" | "inheritEnv" | "binary" | "args" | "commandPrefix" | "signal"
  > {
  /** Called for each store, session or record that was skipped because it could not be read. */
  onWarning?: ((message: string) => void) | undefined;
}

/** The options of {@link listSessions}. */
export interface ListSessionsOptions extends ReadSessionOptions {
  /** Lists only this agent's sessions. Default: every agent that reins can find without a `binary`. */
  agent?: AgentName | undefined;
  /** The maximum number of sessions. Default: all. */
  limit?: number | undefined;
}
