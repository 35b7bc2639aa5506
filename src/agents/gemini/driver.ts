import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { connect } from "./connection.ts";
import { explainExit } from "./notices.ts";
import { TOOLS } from "./tools.ts";

const HAS = `deltas literalPrompts gate untrustedProject resume continueLast model setModel listModels systemPrompt
  nativeModes contextUsage retryEvents tools mcpServers output images cassettes
  sandbox plans fork forkAt listSessions readSession`;

export const driver: Driver = {
  displayName: "Gemini CLI",
  program: { binary: "gemini", package: "@google/gemini-cli", testedVersion: "0.72.0", oldestVersion: "0.72.0" },
  capabilities: claim(HAS, {
    liveOutput: "Over ACP it sends a command's output only at the end.",
    denialReason: "An answer to a permission request carries no text.",
    rewriteInput: "An answer to a permission request carries no input.",
    effort: "Only its settings files set a thinking level.",
    thinking: "Only its settings files set a thinking level.",
    appendSystemPrompt: "It can only replace its system prompt.",
    expand: "Over ACP it runs neither custom commands nor @files.",
    subagents: "Their calls never reach an ACP client, so they are switched off.",
    subagentUsage: "Subagents are switched off.",
    cost: "It reports tokens only.",
    questions: "It has no tool for them over ACP.",
    elicitations: "It does not offer them to MCP servers.",
    dialogs: "It has none beyond permission requests.",
    caps: "Over ACP it cannot be held between model calls, and reports usage only when the turn ends.",
    steer: "ACP takes no input during a turn.",
  }),
  tools: TOOLS,
  forgetsFailedTurns: true,
  nestingVariables: /^GEMINI_CLI$/,
  configVariables: (folder) => ({ GEMINI_CLI_HOME: folder }),
  stored: async () => (await import("./stored.ts")).stored,
  explainExit,
  sessions: async () => (await import("./past/store.ts")).sessions,
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
