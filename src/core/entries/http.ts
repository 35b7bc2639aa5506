import type { SessionOptions } from "../types.ts";

/** What `authorize` returns to accept a request. */
export interface Authorization {
  /** Who made the request, such as a user id. An owner cannot reach another owner's threads and runs. */
  owner: string;
  /**
   * The options of this owner's sessions. The handler sets `resume`. If you set `onPermission` or `onQuestion`, the
   * client is not asked.
   */
  options: SessionOptions;
}

/** The options of {@link createHandler}. */
export interface HandlerOptions {
  /** Called for each request, and must not read the request's body. Return a `Response` to refuse the request. */
  authorize(request: Request): Authorization | Response | Promise<Authorization | Response>;
  /** The directory that maps threads to sessions. Default: `reins/http` in `XDG_STATE_HOME`, or in `~/.local/state`. */
  state?: string | undefined;
  /** How many sessions may be open at once, for all owners together. Default: 16. */
  maxSessions?: number | undefined;
  /** The maximum size of a request body. Default: 32 MB. */
  maxBodyBytes?: number | undefined;
  /**
   * Closes a session that has had no run for this long, even if the session waits for an approval. Default: 30 minutes.
   */
  idleSessionMs?: number | undefined;
}

/** An AG-UI endpoint, for any server that speaks `Request` and `Response`. */
export interface Handler {
  /** Answers one request, whatever its path. Rejects only if `authorize` fails or a thread's file cannot be read. */
  fetch(request: Request): Promise<Response>;
  /** Ends every run, closes every session, and refuses later requests. */
  close(): Promise<void>;
}
