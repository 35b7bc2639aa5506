import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "./bench.ts";

const hook = (command) => [{ hooks: [{ type: "command", command }] }];

/** Replaces top-level keys of the user's `.claude.json`. */
export function changeGlobals(home, changes) {
  const path = join(home, ".claude.json");
  writeFiles(home, { [path]: { ...(existsSync(path) && JSON.parse(readFileSync(path, "utf8"))), ...changes } });
}

/** The file that Claude Code has told the model to write its plan to. */
export const planFileIn = ({ raw }) => /create your plan at (\S+\.md)/.exec(raw)?.[1];

/** The steps with which the model enters plan mode, writes its plan and leaves. */
export const OWN_PLAN = [
  { tool: { name: "EnterPlanMode" } },
  { reply: (request) => ({ write: { path: planFileIn(request), content: "# Plan\n" } }) },
  { tool: { name: "ExitPlanMode" } },
];

/** The steps that read the file which the last result points at. */
export const FOLLOW = { reply: ({ toolResults }) => ({ read: / to: (\S+\w)/.exec(toolResults.at(-1))[1] }) };

export const BACKGROUND = { tool: { name: "Bash", input: { command: "sleep 600", run_in_background: true } } };

/** What the conformance suite needs of Claude Code, however it is run. */
export const claudeParticulars = {
  bare: (prompt) => ["-p", prompt, "--allowedTools=Bash"],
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
  defaults: () => ({ env: { ANTHROPIC_MODEL: undefined } }),
  // Most tools are only announced, and the model fetches them through ToolSearch.
  offeredTools({ tools, raw }) {
    const [, deferred] = /before calling them:\\n(.*?)\\n\\n/.exec(raw);
    const names = deferred.split("\\n").map((line) => line.split(":")[0]);
    return [...tools.filter((name) => name !== "DeferredToolPlaceholder"), ...names];
  },
  habits: () => ({
    plan: [{ tool: { name: "ToolSearch", input: { query: "select:EnterPlanMode,ExitPlanMode" } } }, ...OWN_PLAN],
    // The default model is offered no tool for them.
    todos: [],
    search: [{ shell: "grep -rn days src" }, { shell: "find . -name '*.js'" }],
    background: [BACKGROUND, FOLLOW],
    savedOutput: /Full output saved to: (\S+)/,
  }),
  // It gives up at once on a wait of more than a minute, and does not say how long that was.
  hidesRetryAfter: true,
  webTools: ["WebFetch", "WebSearch"],
  webCalls: (url) => [
    { tool: { name: "WebFetch", input: { url, prompt: "Summarise" } } },
    { tool: { name: "WebSearch", input: { query: "anything" } } },
  ],
};
