import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { connect } from "./connection.ts";
import { KINDS } from "./tools.ts";

const NO_SYSTEM_PROMPT = "ACP has no field for a system prompt.";

const HAS = `deltas literalPrompts resume continueLast fork model setModel listModels expand nativeModes contextUsage
  cost tools mcpServers output images cassettes liveOutput plans listSessions readSession`;

/** What the protocol leaves optional counts as supported, and is `unsupported` at run time on an agent without it. */
export const driver: Driver = {
  displayName: "ACP agent",
  forgetsFailedTurns: true,
  capabilities: claim(HAS, {
    forkAt: "ACP can only fork a whole session.",
    gate: "An ACP agent chooses for itself which calls it asks about.",
    denialReason: "An answer to a permission request carries no text.",
    rewriteInput: "An answer to a permission request carries no input.",
    untrustedProject: "ACP has no say in what an agent loads from a checkout.",
    sandbox: "ACP has no say in how an agent runs its commands.",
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
  sessions: async () => (await import("./store.ts")).sessions,
  open: (options, host) => connect(options, host),
};
