import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { connect } from "./connection.ts";
import { lockedDatabase } from "./locked-database.ts";
import { TOOLS } from "./tools.ts";

const HAS = `deltas literalPrompts gate denialReason rewriteInput untrustedProject resume continueLast fork model
  setModel listModels effort systemPrompt appendSystemPrompt expand nativeModes contextUsage subagents subagentUsage
  cost retryEvents questions tools mcpServers output caps images steer cassettes
  sandbox liveOutput plans forkAt listSessions readSession`;

export const driver: Driver = {
  displayName: "OpenCode",
  program: { binary: "opencode", package: "opencode-ai", testedVersion: "1.19.5", oldestVersion: "1.15.13" },
  capabilities: claim(HAS, {
    thinking: "It has no switch for that: reasoning shows whenever the model, at the chosen effort, sends it.",
    elicitations: "It does not offer them to MCP servers.",
    dialogs: "It has none beyond approvals and questions.",
  }),
  tools: TOOLS,
  hasDirectTools: true,
  nestingVariables: /^OPENCODE(_PID)?$/,
  // Its logins and sessions are data, which only this variable moves.
  configVariables: (folder) => ({ OPENCODE_CONFIG_DIR: folder, XDG_DATA_HOME: folder }),
  stored: async () => (await import("./stored.ts")).stored,
  explainExit: lockedDatabase,
  sessions: async () => (await import("./past/store.ts")).sessions,
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
