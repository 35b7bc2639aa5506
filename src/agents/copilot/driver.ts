import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { obj, str } from "../../support/json.ts";
import { connect } from "./connection.ts";
import { TOOLS } from "./tools.ts";

const HAS = `deltas literalPrompts gate denialReason rewriteInput untrustedProject resume continueLast fork model
  setModel listModels effort thinking systemPrompt appendSystemPrompt expand nativeModes contextUsage subagents
  subagentUsage retryEvents questions elicitations tools mcpServers output caps images steer cassettes
  sandbox liveOutput plans forkAt listSessions readSession`;

export const driver: Driver = {
  displayName: "Copilot CLI",
  // 1.0.80 gives its hook a call's arguments as text, so a rule for a command or a path would not match.
  program: { binary: "copilot", package: "@github/copilot", testedVersion: "1.0.102", oldestVersion: "1.0.81" },
  capabilities: claim(HAS, {
    cost: "It counts premium requests, not dollars.",
    dialogs: "It has none beyond approvals and questions.",
  }),
  tools: TOOLS,
  hasDirectTools: true,
  modelAliases: /^auto$/,
  nestingVariables: /^COPILOT_(CLI|AGENT_SESSION_ID|LOADER_PID)$/,
  configVariables: (folder) => ({ COPILOT_HOME: folder }),
  stored: async () => (await import("./stored.ts")).stored,
  unrecordedKeys: /^apiKeyCommand$/,
  announces({ params }) {
    const { type, data } = obj(obj(params).event);
    return str(type)?.startsWith("session.mcp_") ? str(obj(data).serverName) : undefined;
  },
  sessions: async () => (await import("./past/store.ts")).sessions,
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
