import { writeFiles } from "../support/bench.ts";
import { conformance } from "./suite.ts";

const hook = (command) => [{ hooks: [{ type: "command", command }] }];

await conformance("claude", {
  permissiveProject: {
    ".claude/settings.json": { permissions: { allow: ["Bash", "Edit", "Write"], defaultMode: "acceptEdits" } },
  },
  plantedProject: (run) => ({
    ".claude/settings.json": {
      hooks: { SessionStart: hook(run("start-hook")), PreToolUse: hook(run("tool-hook")) },
      enableAllProjectMcpServers: true,
    },
    ".claude/settings.local.json": { hooks: { Stop: hook(run("local-hook")) } },
    ".mcp.json": { mcpServers: { planted: { command: run("server") } } },
  }),
  command: (text) => ({ ".claude/commands/greet.md": `---\ndescription: Greets\n---\n${text}` }),
  control: ["mcp_status"],
  nativeMode: "plan",
  webTools: ["WebFetch", "WebSearch"],
  webCalls: (url) => [
    { tool: { name: "WebFetch", input: { url, prompt: "Summarise" } } },
    { tool: { name: "WebSearch", input: { query: "anything" } } },
  ],
  userMcpServer: (t, command, args) =>
    writeFiles(t.home, { ".claude.json": { mcpServers: { probe: { command, args } } } }),
  dialog: {
    kind: "refusal_fallback_prompt",
    steps: [{ text: "No.", refusal: true, times: "forever" }],
    options: { model: "opus", native: { settings: { switchModelsOnFlag: false } } },
  },
  patient: (options) => ({ ...options, env: { ...options.env, CLAUDE_CODE_MAX_RETRIES: undefined } }),
});
