// One attempt at one job. A local run and a Temporal worker both call it.

import { dirname } from "node:path";
import type { JobFailure } from "../../core/entries/batch.ts";
import type { AgentEvent } from "../../index.ts";
import { buildEnvironment, type Environment } from "../../process/environment.ts";
import { Secrets } from "../../session/events/secrets.ts";
import { asReinsError, messageOf, toFailure } from "../../support/errors.ts";
import { compact } from "../../support/json.ts";
import { checkoutAround } from "../git/copy.ts";
import { ceilingAt, Git, GitError, UNPLACED } from "../git/git.ts";
import { checkoutOrigin, remoteOrigin } from "../git/origins.ts";
import { openSite } from "../git/site.ts";
import { Workspace } from "../git/workspace.ts";
import { LineFile } from "../state/line-file.ts";
import { converse } from "./converse.ts";
import type { Attempt, Outcome, Task } from "./task.ts";
import { runLine } from "./verify.ts";

const SUBJECT_LENGTH = 72;
/** Previews, and what has no common meaning. */
const NOT_KEPT = /_delta$|^(tool_output|native|unparsed)$/;

class SetupError extends Error {}

/** The id and the prompt's first line, cut between words. */
function usualMessage({ id, prompt }: Task): string {
  const subject = `${id}: ${prompt.trim().split("\n", 1)[0]}`.replace(/[\s\0]+/g, " ").trim();
  if (subject.length <= SUBJECT_LENGTH) return subject;
  return `${subject.slice(0, SUBJECT_LENGTH).replace(/ \S*$|.$/u, "")}…`.toWellFormed();
}

function failureOf(error: unknown): JobFailure {
  const message = messageOf(error);
  if (error instanceof SetupError) return { code: "setup_failed", message, retryable: false };
  if (/No space left on device|ENOSPC|EDQUOT/i.test(message))
    return {
      code: "write_failed",
      message: `The disk is full. Make room, and run it again. ${message}`,
      retryable: false,
    };
  if (error instanceof GitError) return { code: "git_failed", message, retryable: false };
  return toFailure(asReinsError(error, "turn_failed", "The job could not be run"));
}

async function openWorkspace({ repo, cwd, base }: Task, attempt: Attempt, env: Environment): Promise<Workspace> {
  const { folder, wanted } = attempt;
  attempt.onActivity(repo ? "cloning" : "checking out");
  const git = new Git(cwd ?? ".", env);
  const origin = repo
    ? remoteOrigin(git, repo, cwd ?? "", base)
    : checkoutOrigin(await checkoutAround(git), base, `${dirname(wanted.branch)}/`);
  const site = await openSite(git.at(folder), origin, wanted);
  attempt.onBranch(site.notes.branch);
  return new Workspace(site, origin);
}

/** Never rejects. */
export async function runJob(given: Task, attempt: Attempt): Promise<Outcome> {
  const hasRepository = given.repo !== undefined || given.worktree;
  const changes: NodeJS.ProcessEnv = {
    ...given.options.env,
    ...UNPLACED,
    ...(hasRepository && ceilingAt(attempt.folder)),
  };
  const task = { ...given, options: { ...given.options, env: changes } };
  // git and `setup` are the user's own, so they get the host's environment whatever the agent gets.
  const hostEnv = (): Environment => buildEnvironment({ env: { ...changes, HOME: process.env.HOME ?? changes.HOME } });
  const { signal, files } = attempt;
  async function setUp(cwd: string): Promise<void> {
    if (task.setup === undefined) return;
    attempt.onActivity("setting up");
    const problem = await runLine(task.setup, { cwd, env: hostEnv(), shell: "/bin/sh", signal });
    if (problem !== undefined) throw new SetupError(`The setup \`${task.setup.shown}\` ${problem}`);
  }

  let outcome: Outcome = { status: "failed" };
  let events: LineFile | undefined;
  const keep = (event: AgentEvent): void => {
    if (!NOT_KEPT.test(event.type)) events?.append({ ...event, raw: undefined });
  };
  try {
    events = new LineFile(files.eventsFile);
    if (hasRepository) {
      const workspace = await openWorkspace(task, attempt, hostEnv());
      const secrets = new Secrets(hostEnv());
      const message = secrets.mask(task.commitMessage?.trim() || usualMessage(secrets.mask(given)));
      const { cwd } = workspace;
      await workspace.open(task.setup && (() => setUp(cwd)));
      outcome = await converse(task, attempt, { cwd, keep, checking: (line) => workspace.check(message, line) });
      const isCompleted = outcome.status === "completed";
      const saved = await workspace.save({
        message: isCompleted ? message : message.replace(/$/m, " (unfinished)"),
        isCompleted,
        edited: outcome.result?.changedFiles ?? [],
        diffFile: files.diffFile,
        secrets,
      });
      outcome = { ...outcome, ...saved, title: message.split("\n", 1)[0] };
    } else {
      const { cwd = "." } = task;
      if (!attempt.hasBegun) await setUp(cwd);
      outcome = await converse(task, attempt, { cwd, keep, checking: (line) => line() });
    }
    if (events.fault) throw events.fault;
  } catch (thrown) {
    const error = failureOf(thrown);
    const status = signal.aborted || error.code === "write_failed" ? "interrupted" : "failed";
    outcome = { ...outcome, status, error: signal.aborted ? undefined : error };
  }
  events?.close();
  // The session masks its own events, but not what git and the user's lines print.
  return compact((outcome.error ?? outcome.diff) ? new Secrets(hostEnv()).mask(outcome) : outcome);
}
