import { capabilitiesExcept } from "../../core/capabilities.ts";
import type { Driver } from "../../driver/driver.ts";
import { connect } from "./connection.ts";
import { TOOLS } from "./tools.ts";

export const driver: Driver = {
  displayName: "OpenCode",
  program: { binary: "opencode", package: "opencode-ai", testedVersion: "1.19.5" },
  capabilities: capabilitiesExcept({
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
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
