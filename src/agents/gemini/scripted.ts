import type { ScriptedAgent } from "../../driver/scripted.ts";

export const scripted: ScriptedAgent = {
  models: ["gemini-2.5-pro", "gemini-2.5-flash-lite"],
  setUp: ({ url, apiKey }) => ({
    files: {
      ".gemini/settings.json": JSON.stringify({
        model: { name: scripted.models[0] },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, maxAttempts: 2 },
        privacy: { usageStatisticsEnabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      }),
    },
    env: { GEMINI_API_KEY: apiKey, GOOGLE_GEMINI_BASE_URL: url },
  }),
  shell: (command) => ({ name: "run_shell_command", input: { command } }),
  write: (path, content) => ({ name: "write_file", input: { file_path: path, content } }),
  edit: (path, oldText, newText) => ({
    name: "replace",
    input: { file_path: path, instruction: "Replace the text.", old_string: oldText, new_string: newText },
  }),
  read: (path) => ({ name: "read_file", input: { file_path: path } }),
  mcp: (server, tool, input) => ({ name: `mcp_${server}_${tool}`, input }),
};
