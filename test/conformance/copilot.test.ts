import { writeFiles } from "../support/bench.ts";
import { conformance } from "./suite.ts";

const hooks = (bash) => ({ version: 1, hooks: { preToolUse: [{ type: "command", bash }] } });

await conformance("copilot", {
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
  webCalls: (url) => [{ tool: { name: "web_fetch", input: { url } } }],
  userMcpServer: (t, command, args) =>
    writeFiles(t.home, {
      ".copilot/mcp-config.json": { mcpServers: { probe: { type: "local", command, args, tools: ["*"] } } },
    }),
  // It has no retry settings.
  patient: (options) => options,
});
