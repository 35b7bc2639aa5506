import { isAbsolute, relative } from "node:path";
import type { AgentEvent, ToolInput } from "../../index.ts";
import { str, strings } from "../../support/json.ts";
import type { Stdio } from "./stdio.ts";

/** What a tool call does, for a person. */
export function titleOf({ tool, input }: { tool: string; input: ToolInput }, cwd: string): string {
  const paths = strings(input.paths).map((path) => {
    const way = relative(cwd, path);
    return way.startsWith("..") || isAbsolute(way) ? path : way || ".";
  });
  if (tool === "bash") return `Run ${str(input.command) ?? "a command"}`;
  if (tool === "web_fetch") return `Fetch ${str(input.url) ?? "a page"}`;
  if (tool === "web_search") return `Search the web for ${str(input.query) ?? "a page"}`;
  if (tool === "subagent") return str(input.description) ?? "Start a subagent";
  if (paths.length === 0 || (tool !== "edit" && tool !== "read")) return `Use ${tool}`;
  return `${tool === "edit" ? "Edit" : "Read"} ${paths.join(", ")}`;
}

/** The line for an event that is news about the run, and not part of the work. */
export function newsOf(event: AgentEvent, reword: Stdio["reword"]): string | undefined {
  switch (event.type) {
    case "warning":
      return reword(event);
    case "retry":
      return `Retry ${event.attempt} (${event.code}): ${event.message}`;
    case "agent_switched":
      return `${event.to} takes over from ${event.from} (${event.code}): ${event.message}`;
    case "rate_limit":
      if (event.status === "allowed") return undefined;
      return `The usage limit is ${event.status === "rejected" ? "reached" : "nearly reached"}${event.resetsAt ? `, until ${event.resetsAt}` : ""}.`;
    case "budget":
      return `The session's ${event.metric} has reached ${event.threshold}.`;
    case "compaction":
      return "The history was compacted.";
    default:
      return undefined;
  }
}
