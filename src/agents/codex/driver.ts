import type { CodexOptions } from "../../core/types.ts";
import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { obj, str } from "../../support/json.ts";
import { connect } from "./connection.ts";
import { nativeSchema } from "./settings.ts";
import { TOOLS } from "./tools.ts";

const HAS = `deltas literalPrompts gate denialReason rewriteInput untrustedProject resume continueLast fork model
  setModel listModels effort thinking systemPrompt appendSystemPrompt nativeModes contextUsage subagents subagentUsage
  retryEvents questions elicitations tools mcpServers output caps images steer cassettes
  sandbox liveOutput plans forkAt listSessions readSession`;

export const driver: Driver<CodexOptions> = {
  displayName: "Codex",
  // 0.172.0, the release before, accepts a hook's `onFailure` and still runs the call when the gate fails.
  program: { binary: "codex", package: "@openai/codex", testedVersion: "0.177.3", oldestVersion: "0.177.3" },
  capabilities: claim(HAS, {
    expand: "Its /commands and @files belong to its terminal interface.",
    cost: "It reports tokens only.",
    dialogs: "It has none beyond approvals and questions.",
  }),
  tools: TOOLS,
  hasDirectTools: true,
  nestingVariables: /^CODEX_(THREAD_ID|SESSION_ID|CI|INTERNAL_ORIGINATOR_OVERRIDE)$/,
  nativeSchema,
  configVariables: (folder) => ({ CODEX_HOME: folder }),
  stored: async () => (await import("./stored.ts")).stored,
  unrecordedKeys: /^(projects|origins|layers|installationId|gitInfo)$/,
  announces: ({ method, params }) => (method === "mcpServer/startupStatus/updated" ? str(obj(params).name) : undefined),
  sessions: async () => (await import("./past/store.ts")).sessions,
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
