import type { ToolTable } from "../../driver/tool-table.ts";

const HARMLESS = [
  ..."write_todos update_topic list_mcp_resources list_background_processes read_background_output".split(" "),
  ..."create_task update_task get_task list_tasks add_dependency visualize".split(" ").map((name) => `tracker_${name}`),
];

export const TOOLS: ToolTable = {
  run_shell_command: { tool: "bash", command: "command", cwd: "dir_path" },
  write_file: { tool: "edit", path: "file_path", content: "content" },
  replace: { tool: "edit", path: "file_path", oldText: "old_string", newText: "new_string" },
  read_file: { tool: "read", path: "file_path" },
  grep_search: { tool: "read", path: "dir_path", searches: "contents" },
  glob: { tool: "read", path: "dir_path", glob: "pattern", searches: "names" },
  list_directory: { tool: "read", path: "dir_path", searches: "names" },
  web_fetch: { tool: "web_fetch", url: "url" },
  google_web_search: { tool: "web_search", query: "query" },
  activate_skill: {},
  read_mcp_resource: {},
  exit_plan_mode: {},
  ...Object.fromEntries(HARMLESS.map((name) => [name, { harmless: true }])),
};
