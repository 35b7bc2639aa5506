import { type TurnResult, version } from "../index.ts";
import { EXIT } from "./exit-codes.ts";
import { claudeUsage } from "./terminal/claude-shapes.ts";
import type { Outputs } from "./terminal/output.ts";
import type { View } from "./terminal/views.ts";

// What `--compat claudestream` changes. That tool's flags are already ours.

export const COMPAT_AGENT = "claude";

/** A denied call is no failure there. */
export function compatExitCode(code: number): number {
  return code === EXIT.completed || code === EXIT.needsApproval ? 0 : 1;
}

/** Its `ask`: all of the main agent's text, or with `--json` an envelope whose keys are always present. */
export function compatAnswerView({ out }: Outputs, json: boolean): View {
  let own: Record<string, unknown> = {};
  const show = ({
    status,
    error,
    messages = [],
    text = "",
    sessionId = "",
    usage,
    durationMs = 0,
  }: Partial<TurnResult>): void => {
    const failed = status !== "completed";
    if (!json) return failed ? undefined : out.text(`${messages.join("")}\n`);
    const payload = {
      text: messages.join(""),
      session_id: sessionId,
      usage: usage ? claudeUsage(usage) : null,
      cost_usd: usage?.costUsd ?? 0,
      duration_ms: durationMs,
      duration_api_ms: own.duration_api_ms ?? 0,
      is_error: failed,
      num_turns: own.num_turns ?? messages.length,
      stop_reason: own.stop_reason ?? "",
      result: error?.message ?? text,
      api_error_status: own.api_error_status ?? null,
      subtype: own.subtype ?? (failed ? "error_during_execution" : "success"),
    };
    out.json({ app: "reins", app_version: version, command: "ask", exit_code: failed ? 1 : 0, payload });
  };
  return {
    onEvent(event) {
      const frame = event.raw as typeof own | undefined;
      if (frame?.type === "result") own = frame;
      if (event.type === "result") show(event.result);
    },
    onFailedStart: show,
  };
}
