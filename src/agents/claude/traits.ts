import { capabilitiesExcept } from "../../core/capabilities.ts";
import type { Driver } from "../../driver/driver.ts";
import { ReinsError } from "../../core/errors.ts";
import { sessionNotFound } from "../../driver/kit/failures.ts";
import type { ClaudeOptions } from "./options.ts";
import { TOOLS } from "./tools.ts";

/** What holds for Claude Code however it is run. */
export const traits: Omit<Driver<ClaudeOptions>, "open"> = {
  displayName: "Claude Code",
  program: { binary: "claude", package: "@anthropic-ai/claude-code", testedVersion: "2.1.358" },
  capabilities: capabilitiesExcept({}),
  tools: TOOLS,
  nestingVariables:
    /^(CLAUDECODE|CLAUDE_PID|CLAUDE_EFFORT|CLAUDE_CODE_(CHILD_SESSION|SESSION_ID|SESSION_ATTENDED|ENTRYPOINT|EXECPATH|SSE_PORT|MESSAGING_\w+|SKIP_PROMPT_HISTORY))$/,
  nativePermissionKeys: ["permissionMode", "allowedTools"],
  hasHookFormatTools: true,
  hookFiles: [".claude/settings.json", ".claude/settings.local.json"],
  configVariables: (folder) => ({ CLAUDE_CONFIG_DIR: folder }),
  profileCommand(profile, { claudewheelBinary = "claudewheel" }) {
    if (/^[a-z\d][a-z\d-]*$/.test(profile)) return [claudewheelBinary, "profile", "exec", "--name", profile, "--"];
    throw new ReinsError(
      "invalid_options",
      "profile: must begin with a letter or digit, and hold only a-z, 0-9 and -.",
    );
  },
  stored: async () => (await import("./stored.ts")).stored,
  explainExit: (output, { history, cwd }) =>
    history && /No conversation found|--resume requires a valid session/.test(output)
      ? sessionNotFound(history.id, cwd)
      : undefined,
};
