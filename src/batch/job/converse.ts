import { open as openSession } from "../../api/sessions.ts";
import type { JobFailure } from "../../core/entries/batch.ts";
import { withUsage } from "../../driver/kit/usage.ts";
import type { AgentEvent, Session, TurnResult } from "../../index.ts";
import { buildEnvironment } from "../../process/environment.ts";
import { Secrets } from "../../session/events/secrets.ts";
import type { LiveSession } from "../../session/session.ts";
import { asReinsError, toFailure } from "../../support/errors.ts";
import { onAbort } from "../../support/waiting.ts";
import { GitError } from "../git/git.ts";
import { type Attempt, type Outcome, stopsBatch, type Task, withCap } from "./task.ts";
import { runLine } from "./verify.ts";

const RESUMING = "Your work on the task below was interrupted. See what is already done, and finish it.";

function activityIn(event: AgentEvent): string | undefined {
  if (event.type === "agent_switched") return `handing over to ${event.to}`;
  if (event.type !== "tool_call")
    return ({ tool_result: "thinking", text: "writing", retry: "waiting to retry" } as Record<string, string>)[
      event.type
    ];
  const { command, paths, url, query } = event.input;
  return `${event.tool} ${command ?? paths?.[0]?.replace(/.*\//, "") ?? url ?? query ?? ""}`.trim().slice(0, 200);
}

/** The result of the later turn, with what both have done. */
function together(earlier: TurnResult | undefined, later: TurnResult): TurnResult {
  if (earlier === undefined) return later;
  return {
    ...later,
    durationMs: earlier.durationMs + later.durationMs,
    messages: [...earlier.messages, ...later.messages],
    changedFiles: [...new Set([...earlier.changedFiles, ...later.changedFiles])],
    denials: [...earlier.denials, ...later.denials],
    warnings: [...earlier.warnings, ...later.warnings],
    usage: Object.entries(later.usage.byModel).reduce((sum, [model, one]) => withUsage(sum, model, one), earlier.usage),
  };
}

/** Where the agent works. */
export interface Bench {
  cwd: string;
  keep(event: AgentEvent): void;
  /** Wraps each run of the check. */
  checking<Value>(line: () => Promise<Value>): Promise<Value>;
}

/** Has an agent do the task, and mend what the check finds. */
export async function converse(task: Task, attempt: Attempt, { cwd, keep, checking }: Bench): Promise<Outcome> {
  const { check } = task;
  const stop = new AbortController();
  const cancels = [attempt.signal, attempt.overspent].map((signal) => onAbort(signal, () => stop.abort()));
  const capped = withCap(task.options, attempt.leftUsd);
  const { limits } = attempt;
  let [order, place] = [[0], 0];
  const noteSession = ({ id, agent, position }: LiveSession): void => {
    place = order[position] ?? 0;
    attempt.onSession({ sessionId: id, ...(place > 0 && { place, agent }) });
  };
  const onEvent = (event: AgentEvent): unknown => {
    keep(event);
    if (event.type === "agent_switched" && session !== undefined) {
      limits.note(task.options, place, event);
      noteSession(session);
    }
    if (event.type === "usage" && event.usage.costUsd) attempt.onCost(event.usage.costUsd);
    const activity = activityIn(event);
    if (activity !== undefined) attempt.onActivity(activity);
    return task.options.onEvent?.(event);
  };
  const open = (resume?: string): Promise<LiveSession> => {
    order = limits.order(task.options, resume === undefined ? undefined : (attempt.place ?? 0));
    const history = resume === undefined ? capped.history : undefined;
    return openSession({ ...capped, cwd, resume, history, onEvent, signal: stop.signal }, [], order);
  };
  const failed = (code: JobFailure["code"], message: string): Outcome => ({
    status: "failed",
    result,
    error: { code, message, retryable: false },
  });
  let session: LiveSession | undefined;
  let result: TurnResult | undefined;
  try {
    attempt.onActivity("starting");
    if (attempt.sessionId !== undefined && (attempt.place ?? 0) <= (task.options.fallback?.length ?? 0)) {
      // An agent that was killed early has stored nothing, and another machine has none of its sessions.
      session = await open(attempt.sessionId).catch((error) =>
        error.code === "session_not_found" ? undefined : Promise.reject(error),
      );
    }
    let prompt = session ? `${RESUMING}\n\n${task.prompt}` : task.prompt;
    session ??= await open();
    noteSession(session);
    for (let retries = 0; ; retries++) {
      attempt.onActivity("thinking");
      result = together(result, await (session as Session).send(prompt).result);
      if (result.status === "interrupted") return failed("turn_failed", "A hook or a handler stopped the turn.");
      const unapproved = result.denials.flatMap(({ by, suggestions, tool }) =>
        by === "unattended" ? (suggestions?.length ? suggestions : tool) : [],
      );
      if (unapproved.length > 0)
        return failed(
          "approval_needed",
          `A call needed approval. To let it run, allow: ${[...new Set(unapproved)].join(", ")}`,
        );
      if (check === undefined) return { status: "completed", result };
      attempt.onActivity("verifying");
      const env = buildEnvironment(task.options);
      const run = (shell: string): Promise<string | undefined> =>
        runLine(check, { cwd, env, shell, signal: attempt.signal });
      // It runs what the agent wrote, so it gets the agent's environment and sandbox.
      const problem = new Secrets(env).mask(await checking(() => (session as LiveSession).withShell(run)));
      attempt.signal.throwIfAborted();
      if (problem === undefined) return { status: "completed", result };
      if (retries === check.retries) return failed("verify_failed", `The check \`${check.shown}\` ${problem}`);
      prompt = `Your work was checked with this command:\n\n${check.shown}\n\nIt ${problem}\n\nFix the cause.`;
    }
  } catch (thrown) {
    if (thrown instanceof GitError && !stop.signal.aborted) return failed("git_failed", thrown.message);
    const error = asReinsError(thrown, "turn_failed", "The job failed");
    result = error.result ? together(result, error.result) : result;
    if (stop.signal.aborted || (error.code === "budget_exceeded" && capped !== task.options))
      return { status: "interrupted", result };
    const failure = toFailure(error);
    if (failure.code === "rate_limited" && task.options.fallback?.length) {
      limits.note(task.options, place, failure);
      failure.retryAt = limits.firstEnd(task.options);
    }
    return { status: failure.retryable || stopsBatch(failure) ? "interrupted" : "failed", result, error: failure };
  } finally {
    for (const cancel of cancels) cancel();
    await session?.close();
  }
}
