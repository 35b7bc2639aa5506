import { isAbsolute, relative } from "node:path";
import type { AgentEvent, Failure, ToolInput, Transcript, TurnResult } from "../../index.ts";
import { dollars, duration } from "../../support/figures.ts";
import { inFlags } from "../input/in-flags.ts";
import type { Output } from "./output.ts";

/** The first line of a text, cut to fit. */
export function brief(text: string, width: number): string {
  const [first = "", ...rest] = text.trim().slice(0, 2000).split("\n");
  const chars = [...first.replaceAll("\t", " ")];
  const room = Math.max(width, 20);
  return chars.length > room || rest.length > 0 ? `${chars.slice(0, room - 2).join("")} …` : chars.join("");
}

export function shortPath(path: string, cwd: string): string {
  const way = relative(cwd, path);
  return way.startsWith("..") || isAbsolute(way) ? path : way || ".";
}

/** What a call is about, in a few words. */
export function subjectOf(input: ToolInput, cwd: string): string {
  const paths = Array.isArray(input.paths)
    ? input.paths.map((path) => shortPath(String(path), cwd)).join(", ")
    : undefined;
  const pattern = typeof input.pattern === "string" && paths ? `${input.pattern} in ${paths}` : undefined;
  const subject = [pattern, paths, input.command, input.url, input.query, input.description].find(
    (one) => typeof one === "string" && one !== "",
  );
  return typeof subject === "string" ? subject : Object.keys(input).length > 0 ? JSON.stringify(input) : "";
}

export function paintDiff(diff: string, output: Output, indent: string): string[] {
  const lines = diff.replace(/\n$/, "").split("\n");
  // A removed line can begin with dashes too, so a file header is told by the hunk that follows it.
  const isHeader = (at: number): boolean =>
    /^--- .*\n\+\+\+ .*\n(@@|$)/.test([0, 1, 2].map((step) => lines[at + step] ?? "").join("\n"));
  const colours = { "+": "green", "-": "red", "@": "cyan" } as const;
  return lines.flatMap((line, at) => {
    if (isHeader(at) || isHeader(at - 1)) return [];
    return indent + output.paint(line, colours[line[0] as keyof typeof colours] ?? "dim");
  });
}

/** A diff of several files, in which each keeps the line that names it. */
export function paintPatch(patch: string, output: Output): string {
  const lines = paintDiff(patch.replace(/^index [\da-f.]+( \d+)?\n/gm, ""), output, "");
  return lines.join("\n");
}

/** The line for an event that is news about the run, and not part of the work. */
export function notice(event: AgentEvent, output: Output): string | undefined {
  const line = (label: string, text: string): string => `${output.paint(label, "yellow")} ${output.paint(text)}`;
  switch (event.type) {
    case "warning":
      return line("warning:", inFlags(event));
    case "retry":
      return line(
        `retry ${event.attempt}${event.maxAttempts ? ` of ${event.maxAttempts}` : ""}:`,
        brief(event.message, 300) + ((event.delayMs ?? 0) >= 1000 ? ` Waiting ${duration(event.delayMs ?? 0)}.` : ""),
      );
    case "agent_switched":
      return line(`${event.to} takes over from ${event.from} (${event.code}):`, brief(event.message, 300));
    case "rate_limit":
      if (event.status === "allowed") return undefined;
      return line(
        "rate limit:",
        `${event.status === "rejected" ? "reached" : "nearly reached"}${event.resetsAt ? `, until ${event.resetsAt}` : ""}`,
      );
    case "budget":
      return line("budget:", `${event.metric} has reached ${event.threshold}`);
    case "compaction":
      return output.paint("The history was compacted.", "dim");
    default:
      return undefined;
  }
}

export function errorLine(
  error: Omit<Failure, "retryable" | "retryAt">,
  output: Output,
  flags?: Record<string, string>,
): string {
  return `${output.paint(`error (${error.code}):`, "red", "bold")} ${output.paint(inFlags(error, flags))}`;
}

export function footer({ durationMs, usage, sessionId, model }: TurnResult): string {
  const count = (tokens: number | undefined): string => tokens?.toLocaleString("en-US") ?? "?";
  const cached = usage.cachedInputTokens ? ` (${count(usage.cachedInputTokens)} cached)` : "";
  const parts = [
    duration(durationMs),
    model,
    usage.inputTokens !== undefined && `${count(usage.inputTokens)} in${cached}, ${count(usage.outputTokens)} out`,
    usage.costUsd !== undefined && `${usage.costSource === "estimated" ? "about " : ""}${dollars(usage.costUsd)}`,
    sessionId !== "" && `session ${sessionId}`,
  ];
  return parts.filter(Boolean).join(" · ");
}

/** Tells which calls went unapproved, and the flags that would let them run. */
export function approvalAdvice({ denials }: TurnResult): string | undefined {
  const waiting = denials.filter(({ by }) => by === "unattended");
  if (waiting.length === 0) return undefined;
  const rules = new Set(waiting.flatMap(({ suggestions, tool }) => suggestions ?? tool));
  const flags = [...rules].map((rule) => `--allow '${rule.replaceAll("'", "'\\''")}'`).join(" ");
  const mode = waiting.every(({ tool }) => tool === "edit") ? "--mode edit" : "--mode allow-all";
  const rulesSuffice = waiting.every(({ suggestions }) => suggestions?.length !== 0);
  const calls = waiting.length === 1 ? "1 call" : `${waiting.length} calls`;
  return `${calls} needed approval, and nobody was there to give it. Run again with ${rulesSuffice ? `${flags}, or with ` : ""}${mode}.`;
}

/** An answer may rest on less than the agent wanted to see or do. */
export function denialCount({ denials }: TurnResult): string | undefined {
  if (denials.length === 0) return undefined;
  return `${denials.length === 1 ? "1 call was" : `${denials.length} calls were`} denied. The first: ${brief(denials[0]?.reason ?? "", 200)}`;
}

/** Says which conversation `--from` has found. */
export function takingOver({ agent, sessionId, turns }: Transcript): string {
  return `Taking over the ${agent} session ${sessionId}, which has ${turns.length === 1 ? "1 turn" : `${turns.length} turns`}.`;
}

/** The local time, to the minute. */
export function minuteOf(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
