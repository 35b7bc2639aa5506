import { openSync, realpathSync, writeSync } from "node:fs";
import { constants } from "node:os";
import { type JsonSchema, ReinsError, type Session, type SessionOptions, startSession } from "../../index.ts";
import type { Outputs } from "../terminal/output.ts";
import { showNotice } from "../terminal/views.ts";
import type { PtyCommandLine, PtyFlags } from "./flags.ts";
import { Printer } from "./formats.ts";
import { readPrompts } from "./prompts.ts";

const DEFAULT_TIMEOUT_MS = 300_000;
const LONGEST_ARGUMENT_BYTES = 100_000;

/** Runs each prompt as a turn, prints it, and returns the exit code. The first turn that fails ends the run. */
export async function printTurns(
  line: PtyCommandLine,
  place: { cwd: string; binary: string },
  outputs: Outputs,
): Promise<number> {
  const { flags } = line;
  const { timeout = DEFAULT_TIMEOUT_MS } = flags;
  const printer = new Printer(outputs.out, flags);
  const output = schemaIn(flags.jsonSchema);
  const options = sessionOptions(line, place);
  const abort = new AbortController();
  let session: Session | undefined;
  if (flags.includePartialMessages)
    showNotice(outputs, {
      type: "warning",
      message: "--include-partial-messages is ignored: the transcript holds whole messages.",
    });

  const start = async (prompt: string): Promise<Session> => {
    const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
    for (const signal of signals) process.once(signal, () => abort.abort(128 + constants.signals[signal]));
    process.stdout.once("error", () => abort.abort(0));
    abort.signal.addEventListener("abort", () => process.stdin.destroy());
    const started = await startSession({
      ...options,
      args: [...(options.args ?? []), ...(output === undefined && needsArgument(prompt) ? ["--", prompt] : [])],
      signal: abort.signal,
      onFrame: (text) => printer.record(text),
      onEvent(event) {
        showNotice(outputs, event);
        if (flags.wrapperDebug && event.type !== "native") outputs.err.line(`[reins] ${event.type}`);
      },
    });
    printer.start(realpathSync(place.cwd), started.id);
    return started;
  };

  try {
    for await (const prompt of readPrompts(line)) {
      const late = new ReinsError("timeout", `No answer came within ${timeout / 1000} s. Raise --timeout.`);
      const timer = setTimeout(() => abort.abort(late), Math.min(timeout, 2 ** 31 - 1)).unref();
      session ??= await start(prompt);
      const result = await session.send(prompt, { expand: true, output }).result;
      clearTimeout(timer);
      printer.result(result, session.usage.costUsd);
      if (result.status !== "completed") return 1;
    }
    if (session === undefined) throw new ReinsError("invalid_options", "There is no prompt: stdin held no message.");
    return 0;
  } catch (thrown) {
    const { reason = thrown } = abort.signal;
    if (typeof reason === "number") return reason;
    const result = thrown instanceof ReinsError ? thrown.result : undefined;
    if (result && reason instanceof ReinsError) {
      const { code, message, retryable } = reason;
      printer.result({ ...result, error: { code, message, retryable } }, session?.usage.costUsd);
    }
    throw reason;
  } finally {
    await session?.close();
  }
}

/** The input box would change tabs and invisible characters. An argument keeps them, but other users can see it. */
function needsArgument(prompt: string): boolean {
  // A single word could be a subcommand, and a leading ! is kept from the shell only in the box.
  const fits =
    /\S\s+\S/.test(prompt) && !/^\s*!|\0/.test(prompt) && Buffer.byteLength(prompt) <= LONGEST_ARGUMENT_BYTES;
  return fits && /[^\S \n]|[^\P{C}\n]/u.test(prompt);
}

function sessionOptions(
  { flags, passedOn, rest }: PtyCommandLine,
  place: { cwd: string; binary: string },
): SessionOptions {
  const { model, systemPrompt, appendSystemPrompt, settings, permissionMode, maxBudgetUsd } = flags;
  const options = {
    agent: "claude-terminal",
    ...place,
    model,
    systemPrompt,
    appendSystemPrompt,
    resume: flags.resume,
    continueLast: flags.continue,
    fork: flags.forkSession,
    args: [...rest.filter((word) => /^-./.test(word)), ...passedOn],
    permissions: { mode: "native" },
    budget: { maxCostUsd: maxBudgetUsd === undefined ? undefined : Number(maxBudgetUsd) },
    timeouts: { startMs: Number.POSITIVE_INFINITY, idleMs: Number.POSITIVE_INFINITY },
    native: {
      settings,
      permissionMode: permissionMode === "manual" ? "default" : permissionMode,
      onOutput: terminalLog(flags),
    },
  };
  return options as SessionOptions;
}

function terminalLog({ rawPtyLog, wrapperDebug }: PtyFlags): (bytes: Uint8Array) => void {
  try {
    const file = rawPtyLog === undefined ? undefined : openSync(rawPtyLog, "w", 0o600);
    return (bytes) => {
      if (file !== undefined) writeSync(file, bytes);
      if (wrapperDebug) process.stderr.write(bytes);
    };
  } catch (cause) {
    throw new ReinsError("invalid_options", `--raw-pty-log: ${(cause as Error).message}`, { cause });
  }
}

function schemaIn(text: string | undefined): JsonSchema | undefined {
  try {
    return text === undefined ? undefined : JSON.parse(text);
  } catch (cause) {
    throw new ReinsError("invalid_options", "--json-schema is not valid JSON. Give the schema itself.", { cause });
  }
}
