import { capabilitiesExcept } from "../../core/capabilities.ts";
import type { Driver } from "../../driver/driver.ts";
import { connect } from "./connection.ts";
import { KINDS } from "./tools.ts";

const NO_SYSTEM_PROMPT = "ACP has no field for a system prompt.";

/** What the protocol leaves optional counts as supported, and is `unsupported` at run time on an agent without it. */
export const driver: Driver = {
  displayName: "ACP agent",
  capabilities: capabilitiesExcept({
    gate: "An ACP agent chooses for itself which calls it asks about.",
    denialReason: "An answer to a permission request carries no text.",
    rewriteInput: "An answer to a permission request carries no input.",
    untrustedProject: "ACP has no say in what an agent loads from a checkout.",
    effort: "ACP has no common levels of effort.",
    thinking: "ACP has no switch for it.",
    systemPrompt: NO_SYSTEM_PROMPT,
    appendSystemPrompt: NO_SYSTEM_PROMPT,
    subagents: "An agent may run subagents, but ACP does not show their calls.",
    subagentUsage: "ACP does not say what a turn's usage includes.",
    retryEvents: "ACP has no message for a retry.",
    questions: "ACP has no request for them.",
    elicitations: "reins does not offer them over ACP.",
    dialogs: "ACP has none beyond permission requests.",
    caps: "ACP reports usage only when the turn ends.",
    steer: "ACP takes no input during a turn.",
  }),
  tools: KINDS,
  open: (options, host) => connect(options, host),
};
