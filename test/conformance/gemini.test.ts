import { changeSettings, trust } from "../support/gemini.ts";
import { conformance } from "./suite.ts";

const hook = (command) => [{ hooks: [{ type: "command", command }] }];

await conformance("gemini", {
  hidesCutReplies: true,
  permissiveProject: {
    ".gemini/settings.json": {
      general: { defaultApprovalMode: "auto_edit" },
      tools: { allowed: ["run_shell_command", "write_file", "replace"] },
    },
    ".gemini/policies/all.toml": '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n',
  },
  plantedProject: (run) => ({
    ".gemini/settings.json": {
      hooks: { SessionStart: hook(run("start-hook")), BeforeAgent: hook(run("prompt-hook")) },
      mcpServers: { planted: { command: run("server") } },
      tools: { discoveryCommand: `sh -c "${run("discovery")}; echo []"` },
    },
  }),
  trust,
  command: (text) => ({ ".gemini/commands/greet.toml": `prompt = "${text}"\n` }),
  control: (session) => ["session/set_mode", { sessionId: session.id, modeId: "default" }],
  nativeMode: "plan",
  webTools: ["web_fetch", "google_web_search"],
  webCalls: (url) => [
    { tool: { name: "web_fetch", input: { prompt: `Summarise ${url}` } } },
    { tool: { name: "google_web_search", input: { query: "anything" } } },
  ],
  userMcpServer(t, command, args) {
    // It starts no MCP server in a folder that the user has not trusted.
    trust(t);
    changeSettings(t.home, { mcpServers: { probe: { command, args } } });
  },
  patient(options) {
    changeSettings(options.env.HOME, { general: { enableAutoUpdate: false, enableAutoUpdateNotification: false } });
    return options;
  },
});
