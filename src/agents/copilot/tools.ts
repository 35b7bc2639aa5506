import type { DriverEvent, FileChange } from "../../driver/contract.ts";
import { withHeader } from "../../driver/kit/diff.ts";
import type { NativeCall, ToolSpec, ToolTable } from "../../driver/tool-table.ts";
import { alike, harmless } from "../../driver/tool-table.ts";
import { type JsonObject, num, obj, objects, str } from "../../support/json.ts";

const SEARCH: ToolSpec = { tool: "read", path: "paths", searches: "contents", skipsGit: true, skipsIgnoredBut: "glob" };
const VIEW: ToolSpec = { tool: "read", path: "path" };
const EDIT: ToolSpec = { tool: "edit", path: "path", oldText: "old_str", newText: "new_str" };

/** The names vary with the model: GPT-5 models get `apply_patch` and `rg`. */
export const TOOLS: ToolTable = {
  bash: { tool: "bash", command: "command" },
  // What these run is not a bash line, so no pattern can vouch for it.
  write_bash: { tool: "bash" },
  ...alike({ tool: "bash", unconfined: true }, "powershell write_powershell"),
  create: { tool: "edit", path: "path", content: "file_text" },
  edit: EDIT,
  str_replace_editor: { ...EDIT, content: "file_text" },
  apply_patch: { tool: "edit", patch: "input" },
  view: VIEW,
  grep: SEARCH,
  rg: SEARCH,
  glob: { tool: "read", path: "paths", glob: "pattern", searches: "names" },
  web_fetch: { tool: "web_fetch", url: "url" },
  web_search: { tool: "web_search", query: "query" },
  // It searches any repository on GitHub that the account can read, and never the checkout.
  semantic_code_search: { tool: "web_search", query: "query" },
  task: { tool: "subagent", harmless: true },
  ask_user: { tool: "question", harmless: true },
  ...alike({}, "exit_plan_mode skill lsp"),
  ...harmless("read_bash stop_bash list_bash read_powershell stop_powershell list_powershell"),
  ...harmless("read_agent list_agents write_agent sql report_intent update_todo task_complete"),
};

// `sql` keeps the session's to-do list. These words would take it to other files.
const LEAVES_DATABASE = /attach|vacuum|pragma|load_extension|readfile|writefile/i;

/** A free-form tool's arguments are one string, which is kept under `input`. */
export function inputOf(args: unknown): JsonObject {
  return typeof args === "string" ? { input: args } : obj(args);
}

/** The kind of a call whose arguments make it differ from its tool's. */
export function specOf(nativeTool: string, input: JsonObject): ToolSpec | undefined {
  if (nativeTool === "sql" && LEAVES_DATABASE.test(str(input.query) ?? "")) return { unconfined: true };
  return nativeTool === "str_replace_editor" && input.command === "view" ? VIEW : undefined;
}

/** The call in a `tool.execution_start` event, or in a message's `toolRequests`. */
export function callOf(data: JsonObject, parentCallId: string | undefined): NativeCall {
  const nativeTool = str(data.toolName ?? data.name) ?? "unknown";
  const nativeInput = inputOf(data.arguments);
  const [server, name] = [str(data.mcpConfigServerName ?? data.mcpServerName), str(data.mcpToolName)];
  const tool = server !== undefined && name !== undefined ? `mcp__${server}__${name}` : undefined;
  const spec = specOf(nativeTool, nativeInput);
  return { callId: str(data.toolCallId) ?? "", parentCallId, nativeTool, nativeInput, tool, spec };
}

export function resultOf(data: JsonObject): DriverEvent {
  const result = obj(data.result);
  const exitCode = num(obj(data.shellExecution).exitCode);
  return {
    type: "tool_result",
    callId: str(data.toolCallId) ?? "",
    output: str(obj(data.error).message) ?? str(result.content) ?? "",
    // A command that fails is still a success to Copilot.
    isError: data.success !== true || (exitCode ?? 0) !== 0,
    exitCode,
    changes: changesIn(objects(data.fileEdits), str(result.detailedContent) ?? ""),
  };
}

function changesIn(edits: JsonObject[], diffs: string): FileChange[] {
  const sections = diffs.split(/^(?=diff --git )/m);
  return edits.map(({ path: named, kind }) => {
    const path = str(named) ?? "";
    const section = sections.find((one) => one.split("\n", 1)[0]?.endsWith(` b/${path.replace(/^\//, "")}`));
    const change = kind === "create" ? "created" : kind === "delete" ? "deleted" : "edited";
    return { path, change, diff: section && withHeader(path, section) };
  });
}
