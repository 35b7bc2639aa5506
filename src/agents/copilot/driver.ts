import { capabilitiesExcept } from "../../core/capabilities.ts";
import type { Driver } from "../../driver/driver.ts";
import { obj, str } from "../../support/json.ts";
import { connect } from "./connection.ts";
import { TOOLS } from "./tools.ts";

export const driver: Driver = {
  displayName: "Copilot CLI",
  program: { binary: "copilot", package: "@github/copilot", testedVersion: "1.0.102" },
  capabilities: capabilitiesExcept({
    cost: "It counts premium requests, not dollars.",
    dialogs: "It has none beyond approvals and questions.",
  }),
  tools: TOOLS,
  hasDirectTools: true,
  nestingVariables: /^COPILOT_(CLI|AGENT_SESSION_ID|LOADER_PID)$/,
  configVariables: (folder) => ({ COPILOT_HOME: folder }),
  stored: async () => (await import("./stored.ts")).stored,
  unrecordedKeys: /^apiKeyCommand$/,
  announces({ params }) {
    const { type, data } = obj(obj(params).event);
    return str(type)?.startsWith("session.mcp_") ? str(obj(data).serverName) : undefined;
  },
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
