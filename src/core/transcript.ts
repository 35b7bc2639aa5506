import type { AgentEvent } from "./events.ts";

/** One turn of a {@link Transcript}. */
export interface TranscriptTurn {
  /** The user's prompt. */
  prompt: string;
  /** The turn's events, without `raw`. */
  events: AgentEvent[];
}

/** A conversation as plain JSON. You can save it, and pass it as `history` to any agent on any machine. */
export interface Transcript {
  /** The version of the transcript format. */
  formatVersion: 1;
  /** The agent that ran the session. */
  agent: string;
  /** The session's id, which the `resume` option takes. */
  sessionId: string;
  /** The session's working directory. */
  cwd: string;
  /** The session's turns, oldest first. */
  turns: TranscriptTurn[];
  /** The turns that this session took over from another session, as far as they were handed over. */
  earlier?: TranscriptTurn[] | undefined;
}
