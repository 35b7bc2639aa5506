import { capabilitiesExcept } from "../../core/capabilities.ts";
import type { Driver } from "../../driver/driver.ts";
import { obj, str } from "../../support/json.ts";
import { connect } from "./connection.ts";
import type { CodexOptions } from "./options.ts";
import { nativeSchema } from "./settings.ts";
import { TOOLS } from "./tools.ts";

export const driver: Driver<CodexOptions> = {
  displayName: "Codex",
  program: { binary: "codex", package: "@openai/codex", testedVersion: "0.177.3" },
  capabilities: capabilitiesExcept({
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
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
