import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "./bench.ts";

const hook = (command) => [{ hooks: [{ type: "command", command }] }];

/** Replaces top-level keys of the user's `.claude.json`. */
export function changeGlobals(home, changes) {
  const path = join(home, ".claude.json");
  writeFiles(home, { [path]: { ...(existsSync(path) && JSON.parse(readFileSync(path, "utf8"))), ...changes } });
}

/** What the conformance suite needs of Claude Code, however it is run. */
export const claudeParticulars = {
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
  webTools: ["WebFetch", "WebSearch"],
  webCalls: (url) => [
    { tool: { name: "WebFetch", input: { url, prompt: "Summarise" } } },
    { tool: { name: "WebSearch", input: { query: "anything" } } },
  ],
  userMcpServer: (t, command, args) => changeGlobals(t.home, { mcpServers: { probe: { command, args } } }),
};
