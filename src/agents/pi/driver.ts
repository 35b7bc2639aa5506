import { capabilitiesExcept } from "../../core/capabilities.ts";
import type { Driver } from "../../driver/driver.ts";
import { connect } from "./connection.ts";
import { explainExit } from "./failures.ts";
import { TOOLS } from "./tools.ts";

export const driver: Driver = {
  displayName: "Pi",
  program: { binary: "pi", package: "@earendil-works/pi-coding-agent", testedVersion: "1.10.0" },
  capabilities: capabilitiesExcept({
    nativeModes: "It has no modes of its own.",
    subagents: "It has no tool that starts one.",
    subagentUsage: "It has no subagents.",
    questions: "It has no tool for asking; an extension's questions arrive as dialogs.",
    elicitations: "Its MCP client does not take them.",
  }),
  tools: TOOLS,
  hasDirectTools: true,
  nestingVariables: /^PI_(CODING_AGENT|SESSION_ID|SESSION_FILE|PROVIDER|MODEL|REASONING_LEVEL)$/,
  explainExit,
  configVariables: (folder) => ({ PI_CODING_AGENT_DIR: folder }),
  stored: async () => (await import("./stored.ts")).stored,
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
