import type { AgentEvent, TurnResult } from "../../index.ts";
import type { Outputs } from "./output.ts";
import { Previews, planLines } from "./previews.ts";
import { brief, notice, subjectOf } from "./wording.ts";

/** How one command shows a turn. */
export interface View {
  onEvent(event: AgentEvent): void;
  onFrame?: (text: string) => void;
  /** Shows a failure that came before there was a turn. */
  onFailedStart?(result: Partial<TurnResult>): void;
}

/** Writes a line to stderr. On a shared screen it first ends the line that stdout has open. */
export function aside({ out, err }: Outputs, text: string | undefined): void {
  if (text === undefined) return;
  if (out.isTerminal && err.isTerminal) out.endLine();
  err.line(text);
}

export function answerView({ out }: Outputs, json: boolean): View {
  return {
    onEvent(event) {
      if (event.type !== "result") return;
      if (json) return out.json(event.result);
      if (event.result.status !== "completed") return;
      if ("output" in event.result) return out.json(event.result.output, out.isTerminal ? 2 : undefined);
      out.text(event.result.text);
      out.endLine();
    },
    onFailedStart: (result) => (json ? out.json(result) : undefined),
  };
}

export function jsonLinesView({ out }: Outputs, withRaw: boolean): View {
  return {
    onEvent(event) {
      if (withRaw || event.type !== "native") out.json(withRaw ? event : { ...event, raw: undefined });
    },
    onFailedStart: (result) => out.json({ type: "result", result, seq: 1, at: new Date().toISOString() }),
  };
}

export function framesView({ out }: Outputs): View {
  return { onEvent: () => {}, onFrame: (text) => out.text(`${text}\n`) };
}

/** Hands on each block's text once: its deltas as they come, or the whole block if it had none. */
export class Blocks {
  readonly #streamed = new Set<string>();

  /** `ends` is set when the event completes a block. */
  take(event: AgentEvent): { kind: "text" | "thinking"; text: string; ends: boolean } | undefined {
    if (event.parentCallId !== undefined) return undefined;
    if (event.type === "text_delta" || event.type === "thinking_delta") {
      const kind = event.type === "text_delta" ? "text" : "thinking";
      this.#streamed.add(kind + event.messageId);
      return { kind, text: event.text, ends: false };
    }
    if (event.type !== "text" && event.type !== "thinking") return undefined;
    return {
      kind: event.type,
      text: this.#streamed.delete(event.type + event.messageId) ? "" : event.text,
      ends: true,
    };
  }
}

export const DISCARDED = "The text above was cut off. The agent is writing it again.";

export function streamView(outputs: Outputs, cwd: string): View {
  const { out, err } = outputs;
  const blocks = new Blocks();
  const subjects = new Map<string, string>();
  const denied = new Set<string>();
  const previews = new Previews();
  return {
    onEvent(event) {
      const block = blocks.take(event);
      if (block?.kind === "text") {
        out.text(block.text);
        if (block.ends) out.endLine();
      } else if (event.type === "discarded" && !out.atLineStart) {
        out.endLine();
        aside(outputs, err.paint(DISCARDED, "yellow"));
      } else if (event.type === "tool_call") {
        subjects.set(event.callId, subjectOf(event.input, cwd));
      } else if (event.type === "plan") {
        for (const line of planLines(event.items, err)) aside(outputs, line);
      } else if (event.type === "tool_output") {
        for (const line of previews.add(event)) aside(outputs, err.paint(`  ${brief(line, err.width - 4)}`, "dim"));
      } else if (event.type === "permission" && event.decision === "deny") {
        denied.add(event.callId);
      } else if (event.type === "tool_result") {
        const wasDenied = denied.delete(event.callId);
        const mark = wasDenied
          ? err.paint("⊘", "yellow")
          : event.isError
            ? err.paint("✗", "red")
            : err.paint("✓", "green");
        const subject = brief(subjects.get(event.callId) ?? "", err.width - event.tool.length - 16);
        const note = wasDenied ? err.paint(" (denied)", "yellow") : "";
        aside(
          outputs,
          `${event.parentCallId ? "  " : ""}${mark} ${err.paint(event.tool, "bold")} ${err.paint(subject, "dim")}${note}`,
        );
        subjects.delete(event.callId);
        previews.forget(event.callId);
      }
    },
  };
}

/** Every view shows warnings, retries and limits on stderr. */
export function showNotice(outputs: Outputs, event: AgentEvent): void {
  aside(outputs, notice(event, outputs.err));
}
