import { randomUUID } from "node:crypto";
import type { TurnResult } from "../../index.ts";
import { claudeUsage } from "../terminal/claude-shapes.ts";
import type { Output } from "../terminal/output.ts";
import type { PtyFlags } from "./flags.ts";

/** The fields of a transcript's record that are printed. */
interface TranscriptRecord {
  type?: string;
  isSidechain?: boolean;
  isMeta?: boolean;
  message?: { content?: unknown; stop_reason?: string };
  toolUseResult?: unknown;
  apiErrorStatus?: number;
  sessionId?: string;
  uuid?: string;
  timestamp?: string;
}

/** Prints turns in the shapes of claude-pty-wrapper. */
export class Printer {
  readonly #out: Output;
  readonly #flags: PtyFlags;
  #lastReply: TranscriptRecord | undefined;

  constructor(out: Output, flags: PtyFlags) {
    this.#out = out;
    this.#flags = flags;
  }

  start(cwd: string, sessionId: string): void {
    if (this.#flags.outputFormat === "stream-json")
      this.#out.json({ type: "system", subtype: "init", cwd, session_id: sessionId });
  }

  record(line: string): void {
    const record: TranscriptRecord = JSON.parse(line);
    const { type, message, toolUseResult, sessionId, uuid, timestamp } = record;
    if (record.isSidechain) return;
    if (type === "assistant") this.#lastReply = record;
    if (this.#flags.sessionJsonl) this.#out.text(`${line}\n`);
    if (this.#flags.outputFormat !== "stream-json" || record.isMeta) return;
    const isResult = Array.isArray(message?.content) && message.content.some((block) => block?.type === "tool_result");
    if (type === "assistant" || (type === "user" && (isResult || this.#flags.replayUserMessages)))
      this.#out.json({ type, message, tool_use_result: toolUseResult, session_id: sessionId, uuid, timestamp });
  }

  /** `costUsd` is the run's total, as in Claude Code's own results. */
  result(result: TurnResult, costUsd: number | undefined): void {
    const { outputFormat = "text", sessionJsonl } = this.#flags;
    const { status, error, messages, denials } = result;
    const text = messages.join("\n\n");
    const reply = this.#lastReply;
    this.#lastReply = undefined;
    if (sessionJsonl) return;
    if (outputFormat === "text") {
      if (status === "completed") this.#out.text(`${"output" in result ? JSON.stringify(result.output) : text}\n`);
      return;
    }
    this.#out.json({
      type: "result",
      subtype: status === "completed" ? "success" : "error_during_execution",
      is_error: status !== "completed",
      api_error_status: reply?.apiErrorStatus ?? null,
      num_turns: 1,
      result: error?.message ?? text,
      structured_output: result.output,
      stop_reason: reply?.message?.stop_reason ?? null,
      session_id: result.sessionId,
      total_cost_usd: costUsd,
      usage: claudeUsage(result.usage),
      permission_denials: denials.map(({ nativeTool, callId, input }) => ({
        tool_name: nativeTool,
        tool_use_id: callId,
        tool_input: input,
      })),
      terminal_reason: reply?.apiErrorStatus === undefined ? (error?.code ?? status) : "api_error",
      duration_ms: result.durationMs,
      uuid: randomUUID(),
    });
  }
}
