import { ReinsError, readSession, type Session, type SessionOptions, startSession } from "../../index.ts";
import type { ThreadRecord } from "./thread-file.ts";

const isNotFound = (error: unknown): boolean => error instanceof ReinsError && error.code === "session_not_found";

/** Starts a thread's session, or goes on with the stored one. A session of another agent or account is handed over. */
export async function openSession(options: SessionOptions, stored: ThreadRecord["session"]): Promise<Session> {
  if (stored === undefined) return startSession(options);
  const { id, cwd } = stored;
  const agent = stored.agent as SessionOptions["agent"];
  if (agent === options.agent) {
    try {
      return await startSession({ ...options, history: undefined, resume: id });
    } catch (error) {
      if (!isNotFound(error)) throw error;
    }
  }
  const fallbacks = (options.fallback ?? []).filter((one) => typeof one === "object" && one.agent === agent);
  for (const account of [...fallbacks, {}] as Partial<SessionOptions>[]) {
    const { configDir, binary, args, commandPrefix, inheritEnv = options.inheritEnv } = account;
    const place = { cwd, configDir, binary, args, commandPrefix, inheritEnv, env: { ...options.env, ...account.env } };
    const history = await readSession({ agent, id, ...place, signal: options.signal }).catch((error) => {
      if (!isNotFound(error) && error?.code !== "unsupported") throw error;
    });
    // As at any hand-over: the agent before may have written this one's settings.
    if (history) return startSession({ ...options, history, trustProject: options.trustProject ?? false });
  }
  throw new ReinsError("session_not_found", `The session of this thread, ${agent}:${id}, is gone. Start a new thread.`);
}
