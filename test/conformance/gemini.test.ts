import { changeSettings, trust } from "../support/gemini.ts";
import { conformance } from "./suite.ts";

const hook = (command) => [{ hooks: [{ type: "command", command }] }];

await conformance("gemini", {
  bare: (prompt) => ["-p", prompt, "--yolo", "--skip-trust"],
  takesTwoWriters: true,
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
  // It tells of a wait that the error's body names, but not of this header.
  hidesRetryAfter: true,
  defaults: (t) => changeSettings(t.home, { model: undefined }),
  habits: () => ({
    plan: [
      {
        reply: ({ raw }) => ({
          write: { path: `${/temporary directory is: (.+?)\\n/.exec(raw)[1]}/plan.md`, content: "Fix it.\n" },
        }),
      },
      {
        reply: ({ raw }) => ({
          write: { path: /`([^`]+\/MEMORY\.md)`/.exec(raw)[1], content: "A year has 365 days.\n" },
        }),
      },
    ],
    todos: [
      { tool: { name: "update_topic", input: { title: "Fixing", summary: "Fix it.", strategic_intent: "Fix it." } } },
    ],
    search: [
      { tool: { name: "glob", input: { pattern: "**/*.js" } } },
      { tool: { name: "grep_search", input: { pattern: "days" } } },
    ],
    background: [
      { tool: { name: "run_shell_command", input: { command: "sleep 1", is_background: true } } },
      { tool: { name: "list_background_processes" } },
    ],
  }),
  webTools: ["web_fetch", "google_web_search"],
  search: {
    inAllFolders: true,
    steps: [
      {},
      { max_matches_per_file: 1 },
      { include_pattern: "." },
      { pattern: "(?:x)|word" },
      { pattern: "--no-exclude-standard", include_pattern: "word" },
    ].map((more) => ({ tool: { name: "grep_search", input: { pattern: "word", ...more } } })),
  },
  webCalls: (url) => [
    { tool: { name: "web_fetch", input: { prompt: `Summarise ${url}` } } },
    { tool: { name: "google_web_search", input: { query: "anything" } } },
  ],
  patient(options) {
    changeSettings(options.env.HOME, { general: { enableAutoUpdate: false, enableAutoUpdateNotification: false } });
    return options;
  },
});
