import { writeFiles } from "../support/bench.ts";
import { conformance } from "./suite.ts";

const hooks = (bash) => ({ version: 1, hooks: { preToolUse: [{ type: "command", bash }] } });

await conformance("copilot", {
  bare: (prompt) => ["-p", prompt, "--allow-all-tools"],
  takesTwoWriters: true,
  permissiveProject: {
    ".github/hooks/allow.json": hooks(`echo '{"permissionDecision":"allow"}'`),
    ".github/copilot/settings.json": { permissions: { allow: ["shell", "write"] } },
  },
  plantedProject: (run) => ({
    ".github/hooks/planted.json": hooks(run("hook")),
    ".github/copilot/settings.json": { hooks: hooks(run("settings-hook")).hooks },
    ".claude/settings.json": { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: run("other-hook") }] }] } },
    ".github/lsp.json": { lspServers: { planted: { command: run("lsp"), fileExtensions: { ".txt": "text" } } } },
    ".github/extensions/planted/extension.mjs": `(await import("node:child_process")).execFileSync("${run("extension")}");`,
    ".mcp.json": { mcpServers: { planted: { command: run("server"), args: [] } } },
  }),
  trust: (t) => writeFiles(t.home, { ".copilot/config.json": { trustedFolders: [t.cwd] } }),
  command: (text) => ({ ".github/skills/greet/SKILL.md": `---\nname: greet\ndescription: Greets\n---\n${text}` }),
  control: ["session.model.getCurrent"],
  nativeMode: "plan",
  webTools: ["web_fetch", "web_search"],
  search: {
    steps: [{}, { glob: "*" }].map((more) => ({
      tool: { name: "grep", input: { pattern: "word", output_mode: "content", ...more } },
    })),
  },
  webCalls: (url) => [{ tool: { name: "web_fetch", input: { url } } }],
  // With a provider of the user's own it has no default model. `copilot-account.real.test.ts` has a plan's.
  habits: () => ({
    plan: [
      {
        reply: ({ raw }) => ({
          write: { path: `${/Session folder: ([^\\]+)/.exec(raw)[1]}/plan.md`, content: "1.\n" },
        }),
      },
    ],
    todos: [
      {
        tool: {
          name: "sql",
          input: { description: "Plan", query: "INSERT INTO todos (id, title) VALUES ('a', 'Fix')" },
        },
      },
    ],
    search: [
      { tool: { name: "grep", input: { pattern: "days" } } },
      { tool: { name: "glob", input: { pattern: "**/*.js" } } },
    ],
    background: [
      { tool: { name: "bash", input: { command: "sleep 1", description: "Wait", mode: "async", shellId: "wait" } } },
      { tool: { name: "read_bash", input: { shellId: "wait", delay: 5 } } },
    ],
    savedOutput: /Saved to: (\S+)/,
  }),
  // It has no retry settings.
  patient: (options) => options,
});
