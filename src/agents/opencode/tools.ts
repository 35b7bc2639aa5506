import type { PolicyView } from "../../driver/contract.ts";
import { alike, deniedTools, harmless, type ToolTable } from "../../driver/tool-table.ts";
import { lookUp } from "../../support/json.ts";

export const TOOLS: ToolTable = {
  bash: { tool: "bash", command: "command", cwd: "workdir" },
  write: { tool: "edit", path: "filePath", content: "content" },
  edit: { tool: "edit", path: "filePath", oldText: "oldString", newText: "newString" },
  apply_patch: { tool: "edit", patch: "patchText" },
  read: { tool: "read", path: "filePath" },
  grep: { tool: "read", path: "path", searches: "contents", skipsGit: true, skipsIgnoredBut: "include" },
  glob: { tool: "read", path: "path", glob: "pattern", searches: "names" },
  lsp: { tool: "read", path: "filePath" },
  webfetch: { tool: "web_fetch", url: "url" },
  websearch: { tool: "web_search", query: "query" },
  task: { tool: "subagent", harmless: true },
  question: { tool: "question", harmless: true },
  ...harmless("todowrite list_mcp_resources list_mcp_resource_templates"),
  ...alike({}, "read_mcp_resource skill plan_exit"),
  // Not a tool, but the prompt that OpenCode raises when a model repeats one call.
  doom_loop: {},
};

/** OpenCode calls an MCP tool `<server>_<tool>`, with every unusual character replaced. */
export function mcpToolName(server: string, tool: string): string {
  return `${server}_${tool}`.replace(/[^\w-]/g, "_");
}

/** The common name of an MCP tool. Where two servers fit, one that the policy restricts wins, then the longer name. */
export function commonMcpName(nativeTool: string, servers: readonly string[], policy: PolicyView): string | undefined {
  if (lookUp(TOOLS, nativeTool)) return undefined;
  const names = servers
    .filter((server) => nativeTool.startsWith(mcpToolName(server, "")))
    .sort((a, b) => b.length - a.length)
    .map((server) => `mcp__${server}__${nativeTool.slice(server.length + 1)}`);
  return names.find((name) => policy.restricts(name)) ?? names[0];
}

/** The tools to take from the model's list. OpenCode takes no wildcards there, so those are left to the gate. */
export function hiddenTools(policy: PolicyView): string[] {
  const mcpTools = policy.deniedMcpTools.flatMap((rule) => {
    const [, server, tool] = /^mcp__([^*]+?)__([^*]+)$/.exec(rule) ?? [];
    return server && tool ? mcpToolName(server, tool) : [];
  });
  return [...deniedTools(TOOLS, policy), ...mcpTools];
}
