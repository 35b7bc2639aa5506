import type { AgentEvent } from "../../index.ts";
import type { Outputs, Style } from "./output.ts";
import { Previews, planLines } from "./previews.ts";
import { Blocks, DISCARDED, type View } from "./views.ts";
import { brief, paintDiff, shortPath, subjectOf } from "./wording.ts";

const SHOWN_OUTPUT_LINES = 8;
const SHOWN_DIFF_LINES = 60;

const DECIDERS = { rule: "a rule", mode: "the mode", hook: "a hook", handler: "you", agent: "the agent" } as const;

/** The whole turn for a person to read. */
export function transcriptView({ out }: Outputs, cwd: string): View {
  const blocks = new Blocks();
  const calls = new Map<string, string>();
  const denied = new Set<string>();
  const previews = new Previews();
  let lastCall: string | undefined;
  let inBlock = false;

  const excerpt = (lines: string[], most: number, indent: string): void => {
    for (const line of lines.slice(0, most)) out.line(line);
    if (lines.length > most) out.line(indent + out.paint(`… ${lines.length - most} more lines`, "dim"));
  };

  function show(event: AgentEvent): void {
    const margin = event.parentCallId === undefined ? "" : out.paint("  │ ", "dim");
    const indent = `${margin}  `;
    const detail = (text: string, style: Style): string => indent + out.paint(brief(text, out.width - 8), style);
    const live = event.type === "tool_output" ? previews.add(event) : [];
    if (event.type === "permission_request" || (event.type === "tool_output" && live.length === 0)) return;
    // Calls can run side by side, so a detail that does not follow its call names it again.
    if (
      "callId" in event &&
      event.type !== "tool_call" &&
      event.callId !== lastCall &&
      !(event.type === "permission" && event.by === "mode" && event.decision === "allow")
    ) {
      out.line(margin + out.paint(`↳ ${calls.get(event.callId) ?? ""}`, "dim"));
      lastCall = event.callId;
    }
    switch (event.type) {
      case "tool_call": {
        const subject = brief(subjectOf(event.input, cwd), out.width - event.tool.length - 8);
        calls.set(event.callId, `${event.tool} ${subject}`);
        lastCall = event.callId;
        return out.line(
          `${margin}${out.paint(event.inProcess ? "◆" : "●", "cyan")} ${out.paint(event.tool, "bold")} ${out.paint(subject)}`,
        );
      }
      case "permission": {
        const by = event.by === "unattended" ? "" : ` by ${DECIDERS[event.by]}`;
        if (event.decision === "allow")
          return event.by === "mode" ? undefined : out.line(detail(`✓ allowed${by}`, "green"));
        denied.add(event.callId);
        return out.line(detail(`⊘ denied${by}: ${event.reason}`, "yellow"));
      }
      case "tool_output":
        for (const line of live) out.line(detail(line, "dim"));
        return;
      case "plan":
        lastCall = undefined;
        for (const line of planLines(event.items, out)) out.line(margin + line);
        return;
      case "tool_result": {
        if (denied.delete(event.callId) || (!event.isError && event.tool === "edit")) return;
        const lines = event.output.trim() === "" ? [] : event.output.trimEnd().split("\n");
        if (event.tool === "read" && !event.isError) return out.line(detail(`${lines.length} lines`, "dim"));
        const failed = detail(`✗ failed${event.exitCode ? ` with exit code ${event.exitCode}` : ""}`, "red");
        if (event.isError) out.line(failed);
        const shown = previews.rest(event.callId, lines).map((line) => detail(line, "dim"));
        return excerpt(shown, SHOWN_OUTPUT_LINES, indent);
      }
      case "file_changed":
        out.line(detail(`${event.change} ${shortPath(event.path, cwd)}`, "green"));
        return excerpt(event.diff ? paintDiff(event.diff, out, indent) : [], SHOWN_DIFF_LINES, indent);
      case "question":
        for (const [index, { question }] of event.questions.entries()) {
          out.line(detail(`? ${question} ${event.answers?.[index]?.join(", ") ?? "(not answered)"}`, "cyan"));
        }
        return;
      case "hook":
        return event.outcome === "success"
          ? undefined
          : out.line(detail(`hook ${event.event}: ${event.outcome} ${event.output ?? ""}`, "yellow"));
      case "discarded":
        inBlock = false;
        return out.line(out.paint(DISCARDED, "yellow"));
      case "native":
        return event.unrecognized
          ? out.line(margin + out.paint(`? unrecognised frame: ${event.unrecognized}`, "dim"))
          : undefined;
      case "unparsed":
        return out.line(out.paint(`? not a frame: ${brief(event.text, out.width - 16)}`, "dim"));
    }
  }

  return {
    onEvent(event) {
      const block = blocks.take(event);
      if (block === undefined) return show(event);
      if (!inBlock && lastCall !== undefined) out.line();
      if (!inBlock && block.kind === "thinking") out.write(out.paint("∴ ", "dim"));
      inBlock = !block.ends;
      lastCall = undefined;
      // Styling hides a final newline from the output, so each line is painted apart.
      const styles: Style[] = block.kind === "thinking" ? ["dim", "italic"] : [];
      out.write(
        block.text
          .split("\n")
          .map((line) => line && out.paint(line, ...styles))
          .join("\n"),
      );
      if (block.ends) out.endLine();
    },
  };
}
