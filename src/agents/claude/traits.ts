import type { ClaudeOptions } from "../../core/types.ts";
import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { sessionNotFound } from "../../driver/kit/failures.ts";
import { invalidOptions, named, say } from "../../support/problems.ts";
import { TOOLS } from "./tools.ts";

const HAS = `deltas literalPrompts gate denialReason rewriteInput untrustedProject resume continueLast fork model
  setModel listModels effort thinking systemPrompt appendSystemPrompt expand nativeModes contextUsage subagents
  subagentUsage cost retryEvents questions elicitations dialogs tools mcpServers output caps images steer cassettes
  forkAt listSessions readSession sandbox liveOutput plans`;

/** The oldest version is the first whose hooks take `onFailure`. */
export const PROGRAM = {
  binary: "claude",
  package: "@anthropic-ai/claude-code",
  testedVersion: "2.1.358",
  oldestVersion: "2.1.317",
} as const;

/** What holds for Claude Code however it is run. */
export const traits: Omit<Driver<ClaudeOptions>, "open"> = {
  displayName: "Claude Code",
  program: PROGRAM,
  capabilities: claim(HAS, {}),
  tools: TOOLS,
  nestingVariables:
    /^(CLAUDECODE|CLAUDE_PID|CLAUDE_EFFORT|CLAUDE_CODE_(CHILD_SESSION|SESSION_ID|SESSION_ATTENDED|ENTRYPOINT|EXECPATH|SSE_PORT|MESSAGING_\w+|SKIP_PROMPT_HISTORY))$/,
  nativePermissionKeys: ["permissionMode", "allowedTools"],
  hasHookFormatTools: true,
  hookFiles: [".claude/settings.json", ".claude/settings.local.json"],
  configVariables: (folder) => ({ CLAUDE_CONFIG_DIR: folder }),
  profileCommand(profile, { claudewheelBinary = "claudewheel" }) {
    if (/^[a-z\d][a-z\d-]*$/.test(profile)) return [claudewheelBinary, "profile", "exec", "--name", profile, "--"];
    throw invalidOptions(
      say`${named("profile", "profile")}: must begin with a letter or digit, and hold only a-z, 0-9 and -.`,
    );
  },
  writersOf: async (sessionId, options) => (await import("./open-sessions.ts")).writersOf(sessionId, options),
  sessions: async () => (await import("./past/store.ts")).sessions,
  stored: async () => (await import("./stored.ts")).stored,
  explainExit: (output, { history, cwd }) =>
    history && /No conversation found|--resume requires a valid session/.test(output)
      ? sessionNotFound(history.id, cwd)
      : undefined,
};
