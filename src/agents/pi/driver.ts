import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { connect } from "./connection.ts";
import { explainExit } from "./failures.ts";
import { TOOLS } from "./tools.ts";

const HAS = `deltas literalPrompts gate denialReason rewriteInput untrustedProject resume continueLast fork model
  setModel listModels effort thinking systemPrompt appendSystemPrompt expand contextUsage cost retryEvents dialogs tools
  mcpServers output caps images steer cassettes
  sandbox liveOutput forkAt listSessions readSession`;

export const driver: Driver = {
  displayName: "Pi",
  program: {
    binary: "pi",
    package: "@earendil-works/pi-coding-agent",
    testedVersion: "1.10.0",
    oldestVersion: "0.84.3",
  },
  capabilities: claim(HAS, {
    plans: "It has no tool for a to-do list.",
    nativeModes: "It has no modes of its own.",
    subagents: "It has no tool that starts one.",
    subagentUsage: "It has no subagents.",
    questions: "It has no tool for asking; an extension's questions arrive as dialogs.",
    elicitations: "Its MCP client does not take them.",
  }),
  tools: TOOLS,
  hasDirectTools: true,
  nestingVariables: /^PI_(CODING_AGENT|SESSION_ID|SESSION_FILE|PROVIDER|MODEL|REASONING_LEVEL)$/,
  // A resume follows only the newest branch of the session's file, and Pi notes no open sessions (seen in 1.10.0).
  writersOf: async () => [],
  explainExit,
  configVariables: (folder) => ({ PI_CODING_AGENT_DIR: folder }),
  stored: async () => (await import("./stored.ts")).stored,
  sessions: async () => (await import("./past/store.ts")).sessions,
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
