import { ReinsError } from "./core/errors.ts";
import type { CommonOptions, SendOptions } from "./core/options.ts";
import type { TurnResult } from "./core/result.ts";
import { type AgentName, loadDriver, type NativeOptions } from "./registry.ts";
import type { Session } from "./session/api.ts";
import type { LiveSession } from "./session/session.ts";

/** What {@link startSession} takes. The type of `native` follows `agent`. */
export type SessionOptions = CommonOptions &
  {
    [Agent in AgentName]: {
      agent: Agent;
      /** The agent's own options. */
      native?: NativeOptions[Agent] | undefined;
    };
  }[AgentName];

// Everything behind these functions is loaded on first use, so that importing the package costs next to nothing.

export async function open(options: SessionOptions, moreProblems: readonly string[] = []): Promise<LiveSession> {
  if (typeof options !== "object" || options === null) {
    throw new ReinsError(
      "invalid_options",
      'The options are missing. Give at least { agent: "claude" }, or another agent.',
    );
  }
  const { openSession } = await import("./session/start.ts");
  const { refuseUnknownAgent } = await import("./session/plan.ts");
  const driver = await loadDriver(options.agent).catch((error: unknown) => {
    if (error instanceof ReinsError) refuseUnknownAgent(options, [error.message, ...moreProblems]);
    throw error;
  });
  return openSession(driver, options, moreProblems);
}

/** Starts an agent, and resolves once it is ready for a prompt and the gate is in place. Close the session when done. */
export function startSession(options: SessionOptions): Promise<Session> {
  return open(options);
}

/** Runs one turn: starts the agent, sends the prompt, and closes the session. Rejects with a {@link ReinsError} if it failed. */
export async function ask(prompt: string, options: SessionOptions & SendOptions): Promise<TurnResult> {
  const { timeoutMs, expand, ...sessionOptions } = options ?? {};
  const { sendProblems } = await import("./session/check-options.ts");
  const session = await open(sessionOptions, sendProblems(prompt, { timeoutMs, expand }));
  try {
    return await session.send(prompt, { timeoutMs, expand }).result;
  } finally {
    await session.close();
  }
}
