import { existsSync, realpathSync } from "node:fs";
import {
  type AgentDefinition,
  type AgentEvent,
  type AgentName,
  capabilities,
  loadSchema,
  ReinsError,
  type Session,
  startSession,
  type Turn,
  type TurnResult,
} from "../../index.ts";
import { COMPAT_AGENT, compatAnswerView } from "../compat.ts";
import { EXIT, exitCodeOf, exitCodeOfFailure } from "../exit-codes.ts";
import { readSource } from "../input/conversation.ts";
import type { DefinitionFlags, TurnFlags } from "../input/flags.ts";
import { inFlags } from "../input/in-flags.ts";
import { givenPrompt, readPrompt, stdinHasData } from "../input/prompt.ts";
import { chooseAgent, turnOptions } from "../input/session-options.ts";
import { type Outputs, openOutputs } from "../terminal/output.ts";
import { Person } from "../terminal/person.ts";
import { Progress } from "../terminal/progress.ts";
import { transcriptView } from "../terminal/transcript-view.ts";
import { answerView, aside, framesView, jsonLinesView, showNotice, streamView, type View } from "../terminal/views.ts";
import { approvalAdvice, denialCount, errorLine, footer, takingOver } from "../terminal/wording.ts";

export type TurnCommand = "ask" | "stream" | "send" | "events";

export interface TurnContext {
  /** Behave as claudestream does. */
  compat: boolean;
  definition?: AgentDefinition;
}

function viewFor(command: TurnCommand, flags: TurnFlags, outputs: Outputs, cwd: string): View {
  if (command === "ask") return answerView(outputs, flags.json ?? false);
  if (command === "events") return framesView(outputs);
  if (flags.json) return jsonLinesView(outputs, flags.raw ?? false);
  return command === "stream" ? streamView(outputs, cwd) : transcriptView(outputs, cwd);
}

/** Runs one turn for `ask`, `stream`, `send` or `events`, and returns the exit code. */
export async function runTurn(
  command: TurnCommand,
  argument: string | undefined,
  flags: TurnFlags & DefinitionFlags,
  { compat, definition }: TurnContext,
): Promise<number> {
  const outputs = openOutputs(flags.color);
  const { out, err } = outputs;
  const cwd = existsSync(flags.cwd ?? ".") ? realpathSync(flags.cwd ?? ".") : "/";
  const view =
    compat && command === "ask"
      ? compatAnswerView(outputs, flags.json ?? false)
      : viewFor(command, flags, outputs, cwd);
  const progress = new Progress(outputs, cwd);
  const person = Person.at(outputs);
  if (person) person.hold = () => progress.hold();

  const abort = new AbortController();
  let session: Session | undefined;
  let turn: Turn | undefined;
  let agent = flags.agent as AgentName | undefined;
  let readerLeft = false;
  let stopping = false;
  const stop = (): void => {
    stopping = true;
    if (turn) void turn.interrupt();
    else abort.abort();
  };
  const onInterrupt = (): void => {
    if (stopping) {
      progress.hold();
      // The process guard ends whatever is left.
      process.exit(EXIT.interrupted);
    }
    progress.say("Stopping. Press Ctrl-C again to quit at once");
    stop();
  };
  process.stdout.on("error", () => {
    readerLeft = true;
    stop();
  });

  const show = (event: AgentEvent): void => {
    if (readerLeft) return;
    showNotice(outputs, event);
    view.onEvent(event);
    progress.follow(event, stopping);
  };

  // These come before the session's events, which count from 1.
  const warn = (message: string): void => show({ type: "warning", message, seq: 0, at: new Date().toISOString() });

  let result: TurnResult;
  let isUnsaved = false;
  let isRecorded = false;
  try {
    if (flags.raw && !flags.json) throw new ReinsError("invalid_options", "--raw needs --json.");
    const given = givenPrompt(argument, flags);
    agent = await chooseAgent(flags, person, definition?.agent ?? (compat ? COMPAT_AGENT : undefined));
    const output = flags.schema === undefined ? undefined : await loadSchema(flags.schema);
    const history = flags.from && (await readSource(flags.from, flags.cwd, warn));
    if (history && !flags.json) aside(outputs, err.paint(takingOver(history), "dim"));
    const flagged = { ...turnOptions(agent, flags, definition), output, ...(history && { history }) };
    const options = definition?.options({ ...flagged, variables: flags.var }) ?? flagged;
    const text = await readPrompt(given, flags.promptFromStdin ?? false, () =>
      warn("Nothing came from stdin, so the prompt goes alone. Check the command before the pipe."),
    );
    isRecorded = options.snapshots ?? false;
    const images = (flags.image ?? []).map((path) => ({ type: "image", path }) as const);
    const asksQuestions = person && (await capabilities(options.agent)).questions.supported;

    process.on("SIGINT", onInterrupt).on("SIGTERM", onInterrupt);
    progress.say(`Starting ${agent}`);
    session = await startSession({
      ...options,
      signal: abort.signal,
      onPermission: person && ((request) => person.approve(request)),
      onQuestion: asksQuestions ? (request) => person.answer(request) : undefined,
      onFrame: view.onFrame,
    });
    if (given !== undefined && given !== "-" && !flags.promptFromStdin && stdinHasData()) {
      warn("There is data on stdin, which was not read. Add --prompt-from-stdin to append it to the prompt.");
    }
    progress.say("Waiting for the model");
    turn = session.send([{ type: "text", text }, ...images], { expand: flags.expand });
    for await (const event of turn) {
      if (event.type === "result") progress.hold();
      show(event);
      await out.drained();
    }
    result = await turn.result;
  } catch (error) {
    if (!(error instanceof ReinsError)) throw error;
    progress.hold();
    if (readerLeft) return EXIT.completed;
    aside(outputs, errorLine(error, err));
    if (error.result === undefined) {
      const { code, retryable } = error;
      view.onFailedStart?.({
        status: "failed",
        error: { code, message: inFlags(error), retryable },
        ...(agent && { agent }),
      });
      return exitCodeOfFailure(error);
    }
    result = error.result;
  } finally {
    progress.hold();
    await session?.close().catch((error: ReinsError) => {
      aside(outputs, errorLine(error, err));
      isUnsaved = true;
    });
  }

  if (readerLeft && result.status === "interrupted") return EXIT.completed;
  const advice = approvalAdvice(result) ?? denialCount(result);
  if (result.status === "interrupted") aside(outputs, err.paint("Interrupted.", "yellow"));
  else if (advice !== undefined) aside(outputs, err.paint(advice, "yellow"));
  const count = result.changedFiles.length;
  if (isRecorded && count > 0 && (flags.footer ?? !flags.json))
    aside(
      outputs,
      err.paint(`${count === 1 ? "1 file" : `${count} files`} changed. See reins diff, and reins undo.`, "dim"),
    );
  if (flags.footer ?? !flags.json) aside(outputs, err.paint(footer(result), "dim"));
  return exitCodeOf(result) || (isUnsaved ? EXIT.failed : EXIT.completed);
}
