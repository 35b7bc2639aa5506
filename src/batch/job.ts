// One attempt at one job. A local run and a Temporal worker both call it.
import { asReinsError, toFailure } from "../core/errors.ts";
import { compact } from "../support/json.ts";
import { onAbort } from "../support/waiting.ts";
import { type AgentEvent, type Session, type SessionOptions, startSession, type TurnResult } from "../index.ts";
import { buildEnvironment } from "../process/environment.ts";
import { Secrets } from "../session/secrets.ts";
import type { JobFailure } from "./api.ts";
import { GitError, gitWith } from "./git.ts";
import { type Check, runCheck } from "./job/verify.ts";
import { openClone, openWorktree, type Workspace } from "./workspace.ts";

const RESUMING = "Your work on the task below was interrupted. See what is already done, and finish it.";

export interface Task {
  id: string;
  prompt: string;
  options: SessionOptions;
  cwd: string | undefined;
  repo: string | undefined;
  worktree: boolean;
  check: Check | undefined;
}

export interface Outcome {
  /** An `interrupted` job is not at fault, and can be taken up again. */
  status: "completed" | "failed" | "interrupted";
  result?: TurnResult | undefined;
  error?: JobFailure | undefined;
  branch?: string | undefined;
  diff?: string | undefined;
}

export interface Attempt {
  /** For its worktree or clone. */
  folder: string;
  branch: string;
  /** The session of an attempt that was interrupted. */
  sessionId: string | undefined;
  /** What is left of the batch's cap. */
  leftUsd: number | undefined;
  signal: AbortSignal;
  /** Stops only what costs money. */
  overspent?: AbortSignal | undefined;
  onSession(id: string): void;
  onCost(usd: number): void;
  onActivity(text: string): void;
}

/** With these, every other job would fail too. */
export function stopsBatch(error: JobFailure | undefined): boolean {
  return error?.code === "auth" || error?.code === "billing";
}

/** The options with the lower of the job's own cap and what is left of the batch's. */
export function withCap(options: SessionOptions, leftUsd: number | undefined): SessionOptions {
  if (leftUsd === undefined || leftUsd >= (options.budget?.maxCostUsd ?? Number.POSITIVE_INFINITY)) return options;
  return { ...options, budget: { ...options.budget, maxCostUsd: leftUsd } };
}

/** Never rejects. */
export async function runJob(task: Task, attempt: Attempt): Promise<Outcome> {
  const { repo, cwd = "." } = task;
  // git and the check belong to the user, so they get the host's environment whatever the agent gets.
  const hostEnv = (): Record<string, string> => buildEnvironment({ env: task.options.env });
  let outcome: Outcome = { status: "failed" };
  try {
    let workspace: Workspace = { cwd };
    if (repo !== undefined || task.worktree) {
      attempt.onActivity(repo ? "cloning" : "adding a worktree");
      const site = { ...attempt, git: gitWith({ ...hostEnv(), ...(process.env.HOME && { HOME: process.env.HOME }) }) };
      workspace = await (repo ? openClone(site, repo, task.cwd) : openWorktree(site, cwd));
    }
    outcome = await work(task, attempt, workspace.cwd);
    const completed = outcome.status === "completed";
    const subject =
      `${task.id}: ${task.prompt.trim().split("\n", 1)[0]}`.slice(0, 60) + (completed ? "" : " (unfinished)");
    outcome = { ...outcome, ...(await workspace.save?.(subject, completed)) };
  } catch (error) {
    const failure = toFailure(asReinsError(error, "turn_failed", "The job could not be run"));
    const gitFailure = error instanceof GitError && {
      code: "git_failed" as const,
      message: error.message,
      retryable: false,
    };
    outcome = { ...outcome, status: "failed", error: gitFailure || failure };
  }
  // The session masks its own events, but not what git and the check print.
  return compact((outcome.error ?? outcome.diff) ? new Secrets(hostEnv()).mask(outcome) : outcome);
}

function activityIn(event: AgentEvent): string | undefined {
  if (event.type !== "tool_call")
    return ({ tool_result: "thinking", text: "writing", retry: "waiting to retry" } as Record<string, string>)[
      event.type
    ];
  const { command, paths, url, query } = event.input;
  return `${event.tool} ${command ?? paths?.[0]?.replace(/.*\//, "") ?? url ?? query ?? ""}`.trim().slice(0, 200);
}

async function work(task: Task, attempt: Attempt, cwd: string): Promise<Outcome> {
  const { check } = task;
  const stop = new AbortController();
  const cancels = [attempt.signal, attempt.overspent].map((signal) => onAbort(signal, () => stop.abort()));
  const capped = withCap(task.options, attempt.leftUsd);
  const onEvent = (event: AgentEvent): void => {
    if (event.type === "usage" && event.usage.costUsd) attempt.onCost(event.usage.costUsd);
    const activity = activityIn(event);
    if (activity !== undefined) attempt.onActivity(activity);
  };
  const open = (resume?: string): Promise<Session> =>
    startSession({ ...capped, cwd, resume, onEvent, signal: stop.signal });
  const failed = (code: JobFailure["code"], message: string): Outcome => ({
    status: "failed",
    result,
    error: { code, message, retryable: false },
  });
  let session: Session | undefined;
  let result: TurnResult | undefined;
  try {
    attempt.onActivity("starting");
    if (attempt.sessionId !== undefined) {
      // An agent that was killed early has stored nothing, and another machine has none of its sessions.
      session = await open(attempt.sessionId).catch((error) =>
        error.code === "session_not_found" ? undefined : Promise.reject(error),
      );
    }
    let prompt = session ? `${RESUMING}\n\n${task.prompt}` : task.prompt;
    session ??= await open();
    attempt.onSession(session.id);
    for (let retries = 0; ; retries++) {
      attempt.onActivity("thinking");
      result = await session.send(prompt).result;
      if (result.status === "interrupted") return failed("turn_failed", "A hook or a handler stopped the turn.");
      const unapproved = result.denials.flatMap(({ by, suggestions, tool }) =>
        by === "unattended" ? (suggestions ?? tool) : [],
      );
      if (unapproved.length > 0)
        return failed(
          "approval_needed",
          `A call needed approval. To let it run, allow: ${[...new Set(unapproved)].join(", ")}`,
        );
      if (check === undefined) return { status: "completed", result };
      attempt.onActivity("verifying");
      const env = buildEnvironment(task.options);
      const problem = new Secrets(env).mask(await runCheck(check, { cwd, env, signal: attempt.signal }));
      if (problem === undefined) return { status: "completed", result };
      if (retries === check.retries) return failed("verify_failed", `The check \`${check.shown}\` ${problem}`);
      prompt = `Your work was checked with this command:\n\n${check.shown}\n\nIt ${problem}\n\nFix the cause.`;
    }
  } catch (thrown) {
    const error = asReinsError(thrown, "turn_failed", "The job failed");
    result = error.result ?? result;
    if (stop.signal.aborted || (error.code === "budget_exceeded" && capped !== task.options))
      return { status: "interrupted", result };
    const failure = toFailure(error);
    return { status: failure.retryable || stopsBatch(failure) ? "interrupted" : "failed", result, error: failure };
  } finally {
    for (const cancel of cancels) cancel();
    await session?.close();
  }
}
