import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codexToolsIn } from "../support/codex.ts";
import { conformance } from "./suite.ts";

const configIn = (home) => join(home, ".codex", "config.toml");
const ALLOW_TOUCH = 'prefix_rule(pattern = ["touch"], decision = "allow")\n';

await conformance("codex", {
  bare: (prompt) => ["exec", "--dangerously-bypass-approvals-and-sandbox", prompt],
  permissiveProject: {
    ".codex/config.toml":
      'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n[features]\nshell_tool = true\nhooks = false\n',
    ".codex/rules/default.rules": ALLOW_TOUCH,
  },
  plantedProject: (run) => ({
    ".codex/config.toml": `notify = ["${run("notify")}"]\n[mcp_servers.planted]\ncommand = "${run("server")}"\n`,
    ".codex/hooks.json": { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: run("hook") }] }] } },
    ".codex/rules/default.rules": ALLOW_TOUCH,
  }),
  trust: (t) => appendFileSync(configIn(t.home), `[projects."${t.cwd}"]\ntrust_level = "trusted"\n`),
  control: ["thread/loaded/list"],
  outrunsCapOnResume: true,
  nativeMode: "read-only",
  // Its one web tool runs at the provider, so a script cannot call it.
  webTools: ["web_search"],
  move: (from, to, line) => ({ edit: { path: `${from}\n*** Move to: ${to}`, oldText: line, newText: "more" } }),
  webCalls: () => [],
  defaults(t) {
    writeFileSync(configIn(t.home), readFileSync(configIn(t.home), "utf8").replace(/^model = .*\n/m, ""));
    return { native: { config: { "tools.update_plan.enabled": true } } };
  },
  offeredTools: codexToolsIn,
  // Its list of to-dos is off by default. It cuts a long output, and saves none.
  habits: (t) => ({
    plan: [
      { tool: { name: "clock__curr_time" } },
      { read: join(t.home, ".codex/skills/.system/skill-creator/SKILL.md") },
    ],
    todos: [{ tool: { name: "update_plan", input: { plan: [{ step: "Fix", status: "in_progress" }] } } }],
    search: [{ shell: "grep -rn days src" }],
    background: [
      { tool: { name: "exec_command", input: { cmd: "sleep 1", yield_time_ms: 250 } } },
      { shell: "sleep 1" },
    ],
  }),
  patient(options) {
    const config = configIn(options.env.HOME);
    writeFileSync(config, readFileSync(config, "utf8").replace(/^.*retries.*\n/gm, ""));
    return options;
  },
});
