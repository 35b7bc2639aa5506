import type { FileChange } from "../../driver/contract.ts";
import { unifiedDiff, withHeader } from "../../driver/kit/diff.ts";
import type { NativeCall, ToolTable } from "../../driver/tool-table.ts";
import { alike, harmless } from "../../driver/tool-table.ts";
import { type JsonObject, num, obj, objects, str, strings } from "../../support/json.ts";

const SUBAGENT = { tool: "subagent", harmless: true } as const;
const REPLACE = { tool: "edit", path: "file_path", oldText: "old_string", newText: "new_string" } as const;

export const TOOLS: ToolTable = {
  Bash: { tool: "bash", command: "command" },
  Monitor: { tool: "bash", command: "command" },
  // Its lines are not bash, so no pattern can vouch for them.
  PowerShell: { tool: "bash", unconfined: true },
  Write: { tool: "edit", path: "file_path", content: "content" },
  Edit: REPLACE,
  MultiEdit: { ...REPLACE, edits: "edits" },
  NotebookEdit: { tool: "edit", path: "notebook_path" },
  // These write into the project too: a checkout and branch, and .claude/scheduled_tasks.json.
  ...alike({ tool: "edit" }, "EnterWorktree ExitWorktree CronCreate CronDelete"),
  Read: { tool: "read", path: "file_path" },
  Grep: { tool: "read", path: "path", searches: "contents", skipsGit: true, skipsIgnoredBut: "glob" },
  Glob: { tool: "read", path: "path", glob: "pattern", searches: "names" },
  LSP: { tool: "read", path: "filePath" },
  WebSearch: { tool: "web_search", query: "query" },
  WebFetch: { tool: "web_fetch", url: "url" },
  Agent: SUBAGENT,
  Task: SUBAGENT,
  Workflow: { tool: "subagent" },
  AskUserQuestion: { tool: "question", harmless: true },
  ...alike({}, "ExitPlanMode Skill SendMessage ScheduleWakeup"),
  ...harmless("EnterPlanMode ToolSearch TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskOutput"),
  ...harmless("TaskStop CronList ListAgents ReportFindings McpTaskCheck"),
};

const startsSubagent = ({ nativeTool }: NativeCall): boolean => /^(Agent|Task)$/.test(nativeTool);

export function isCustomSubagent(call: NativeCall): boolean {
  const kind = str(call.nativeInput.subagent_type) ?? "general-purpose";
  return startsSubagent(call) && !/^(general-purpose|Explore|Plan|fork)$/.test(kind);
}

export function toCall(id: unknown, name: unknown, input: unknown): NativeCall {
  const call = { callId: str(id) ?? "", nativeTool: str(name) ?? "unknown", nativeInput: obj(input) };
  // An isolated subagent gets a new git worktree, or runs on another machine, so starting one has effects.
  const isolated = startsSubagent(call) && call.nativeInput.isolation !== undefined;
  return isolated ? { ...call, spec: { tool: "subagent" } } : call;
}

/** The change that an edit tool reports in its structured result. */
export function changesIn(result: JsonObject): FileChange[] {
  const notebook = str(result.notebook_path);
  if (notebook !== undefined) return [{ path: notebook, change: "edited" }];
  const path = str(result.filePath);
  if (path === undefined || !Array.isArray(result.structuredPatch)) return [];
  if (result.type === "create" || result.oldString === "") {
    return [{ path, change: "created", diff: unifiedDiff(path, "", str(result.content ?? result.newString) ?? "") }];
  }
  const hunks = objects(result.structuredPatch).map((hunk) => {
    const range = (side: string): string => `${num(hunk[`${side}Start`]) ?? 0},${num(hunk[`${side}Lines`]) ?? 0}`;
    return [`@@ -${range("old")} +${range("new")} @@`, ...strings(hunk.lines)].join("\n");
  });
  return [{ path, change: "edited", diff: withHeader(path, hunks.join("\n")) }];
}
