import { writeFiles } from "../support/bench.ts";
import { claudeParticulars } from "../support/claude.ts";
import { conformance } from "./suite.ts";

await conformance("claude-terminal", {
  ...claudeParticulars,
  trust: (t) => writeFiles(t.home, { ".claude/settings.json": { enableAllProjectMcpServers: true } }),
  // Its retries cannot be seen, so only its own settings can shorten them.
  patient: (options) => options,
});
