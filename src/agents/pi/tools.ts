import type { NativeCall, Places, ToolTable } from "../../driver/tool-table.ts";
import { harmless } from "../../driver/tool-table.ts";
import { type JsonObject, lookUp, obj, str } from "../../support/json.ts";
import { fileToRead, resolvePath } from "./paths.ts";

export const TOOLS: ToolTable = {
  bash: { tool: "bash", command: "command" },
  // Its lines are not bash, so no pattern can vouch for them.
  powershell: { tool: "bash", unconfined: true },
  write: { tool: "edit", path: "path", content: "content" },
  edit: { tool: "edit", path: "path", edits: "edits", oldText: "oldText", newText: "newText" },
  read: { tool: "read", path: "path" },
  grep: { tool: "read", path: "path", searches: "contents", skipsIgnoredBut: "glob" },
  find: { tool: "read", path: "path", glob: "pattern", searches: "names" },
  ls: { tool: "read", path: "path", searches: "names" },
  // Each tool that one of its scripts calls passes the gate by itself.
  ...harmless("codemode tool_search list_mcp_resources list_mcp_resource_templates"),
  read_mcp_resource: {},
};

/** What gives a call its meaning. `servers` are the MCP servers' names as their user wrote them. */
export interface Surroundings extends Places {
  servers: readonly string[];
}

/** An MCP tool's name, or a pattern for one, as Pi spells it. */
export function mcpSpelling(name: string): string {
  return name.replace(/[^\w*]/g, "_");
}

/** The call in a frame, with its path as Pi will resolve it. */
export function toCall(frame: JsonObject, around: Surroundings): NativeCall {
  const nativeTool = str(frame.toolName) ?? "unknown";
  const nativeInput = { ...obj(frame.input ?? frame.args) };
  if (lookUp(TOOLS, nativeTool)?.path !== undefined && typeof nativeInput.path === "string") {
    const path = resolvePath(nativeInput.path, around);
    nativeInput.path = nativeTool === "read" ? fileToRead(path) : path;
  }
  const prefix = around.servers.map((name) => `mcp__${name}__`).find((one) => nativeTool.startsWith(mcpSpelling(one)));
  const tool = prefix && prefix + nativeTool.slice(prefix.length);
  return { callId: str(frame.toolCallId) ?? "", nativeTool, nativeInput, tool };
}

/** Only the text of a command's result has its exit code. */
export function exitCodeIn(output: string, isError: boolean): number | undefined {
  return isError ? Number(/Command exited with code (\d+)$/.exec(output)?.[1]) || undefined : 0;
}
