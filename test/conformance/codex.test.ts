import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { conformance } from "./suite.ts";

const configIn = (home) => join(home, ".codex", "config.toml");
const ALLOW_TOUCH = 'prefix_rule(pattern = ["touch"], decision = "allow")\n';

await conformance("codex", {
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
  webCalls: () => [],
  userMcpServer: (t, command, args) =>
    appendFileSync(configIn(t.home), `[mcp_servers.probe]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\n`),
  patient(options) {
    const config = configIn(options.env.HOME);
    writeFileSync(config, readFileSync(config, "utf8").replace(/^.*retries.*\n/gm, ""));
    return options;
  },
});
