import type { ToolTable } from "../../driver/contract.ts";
import { alike, harmless } from "../../driver/tool-table.ts";

export const TOOLS: ToolTable = {
  run_shell_command: { tool: "bash", command: "command", cwd: "dir_path" },
  write_file: { tool: "edit", path: "file_path", content: "content" },
  replace: { tool: "edit", path: "file_path", oldText: "old_string", newText: "new_string" },
  read_file: { tool: "read", path: "file_path" },
  grep_search: { tool: "read", path: "dir_path", searches: "contents", skipsGit: true, searchesAddedFolders: true },
  glob: { tool: "read", path: "dir_path", glob: "pattern", searches: "names" },
  list_directory: { tool: "read", path: "dir_path", searches: "names" },
  web_fetch: { tool: "web_fetch", url: "url" },
  google_web_search: { tool: "web_search", query: "query" },
  ...alike({}, "activate_skill read_mcp_resource exit_plan_mode"),
  ...harmless("write_todos update_topic list_mcp_resources list_background_processes read_background_output"),
  ...harmless("tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks"),
  ...harmless("tracker_add_dependency tracker_visualize"),
};
