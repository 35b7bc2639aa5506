/** A feature that some agents lack. Later releases add capabilities. */
export type Capability =
  /** Stream text as it is written. */
  | "deltas"
  /** Stream a running command's output. */
  | "liveOutput"
  /** Report the to-do list. */
  | "plans"
  /** Take any text as a literal prompt. */
  | "literalPrompts"
  /** Every tool call is checked against `permissions`. */
  | "gate"
  /** The model reads why a call was denied. */
  | "denialReason"
  /** A call's input can be changed. */
  | "rewriteInput"
  /** A checkout's own code can be kept from running. */
  | "untrustedProject"
  /** Commands run in a sandbox. */
  | "sandbox"
  /** Resume a session by id. */
  | "resume"
  /** Continue the latest session. */
  | "continueLast"
  /** Fork a session. */
  | "fork"
  /** Fork at an earlier turn. */
  | "forkAt"
  /** List stored sessions. */
  | "listSessions"
  /** Read a stored session. */
  | "readSession"
  /** Choose the model. */
  | "model"
  /** Change the model in a session. */
  | "setModel"
  /** List the models. */
  | "listModels"
  /** Set the effort. */
  | "effort"
  /** Switch visible reasoning on and off. */
  | "thinking"
  /** Replace the system prompt. */
  | "systemPrompt"
  /** Add to the system prompt. */
  | "appendSystemPrompt"
  /** Run the agent's /commands. */
  | "expand"
  /** Switch to the agent's own modes. */
  | "nativeModes"
  /** Report how full the context is. */
  | "contextUsage"
  /** Subagents, under the same permissions. */
  | "subagents"
  /** Usage includes subagents. */
  | "subagentUsage"
  /** Report cost in dollars. */
  | "cost"
  /** Report retries. */
  | "retryEvents"
  /** Ask the user questions. */
  | "questions"
  /** Pass on MCP elicitations. */
  | "elicitations"
  /** Pass on the agent's own dialogs. */
  | "dialogs"
  /** In-process tools. */
  | "tools"
  /** MCP servers for one session. */
  | "mcpServers"
  /** Output checked against a schema. */
  | "output"
  /** Caps on cost and tokens. */
  | "caps"
  /** Images in a prompt. */
  | "images"
  /** Steer a running turn. */
  | "steer"
  /** Record and replay. */
  | "cassettes";

/** The result of {@link capabilities}: whether an agent supports each feature. */
export type Capabilities = Record<
  Capability,
  | {
      /** Whether the agent supports the feature. */
      supported: true;
    }
  | {
      /** Whether the agent supports the feature. */
      supported: false;
      /** Why the agent lacks the feature. */
      reason: string;
    }
>;
