/** Something that not every agent can do. */
export type Capability =
  | "deltas"
  | "literalPrompts"
  | "gate"
  | "denialReason"
  | "rewriteInput"
  | "untrustedProject"
  | "resume"
  | "continueLast"
  | "fork"
  | "model"
  | "setModel"
  | "listModels"
  | "effort"
  | "thinking"
  | "systemPrompt"
  | "appendSystemPrompt"
  | "expand"
  | "nativeModes"
  | "contextUsage"
  | "subagents"
  | "subagentUsage"
  | "cost"
  | "retryEvents"
  | "questions"
  | "elicitations"
  | "dialogs"
  | "tools"
  | "mcpServers"
  | "output"
  | "caps"
  | "images"
  | "steer"
  | "cassettes";

/** What an agent can do, with the reason for each thing that it cannot. */
export type Capabilities = Record<Capability, { supported: true } | { supported: false; reason: string }>;

/** Each capability in a few words, in the order that tables show them. */
export const CAPABILITY_TITLES: Record<Capability, string> = {
  deltas: "Stream text as it is written",
  literalPrompts: "Take any text as a literal prompt",
  gate: "Every tool call passes the gate",
  denialReason: "The model reads why a call was denied",
  rewriteInput: "A call's input can be changed",
  untrustedProject: "A checkout's own code can be kept from running",
  resume: "Resume a session by id",
  continueLast: "Continue the latest session",
  fork: "Fork a session",
  model: "Choose the model",
  setModel: "Change the model in a session",
  listModels: "List the models",
  effort: "Set the effort",
  thinking: "Switch visible reasoning on and off",
  systemPrompt: "Replace the system prompt",
  appendSystemPrompt: "Add to the system prompt",
  expand: "Run the agent's /commands",
  nativeModes: "Switch to the agent's own modes",
  contextUsage: "Report how full the context is",
  subagents: "Subagents, under the same gate",
  subagentUsage: "Usage includes subagents",
  cost: "Report cost in dollars",
  retryEvents: "Report retries",
  questions: "Ask the user questions",
  elicitations: "Pass on MCP elicitations",
  dialogs: "Pass on the agent's own dialogs",
  tools: "In-process tools",
  mcpServers: "MCP servers for one session",
  output: "Output checked against a schema",
  caps: "Caps on cost and tokens",
  images: "Images in a prompt",
  steer: "Steer a running turn",
  cassettes: "Record and replay",
};

/** Every capability but the gaps, each of which is given with its reason. */
export function capabilitiesExcept(gaps: Partial<Record<Capability, string>>): Capabilities {
  const entries = (Object.keys(CAPABILITY_TITLES) as Capability[]).map((name) => {
    const reason = gaps[name];
    return [name, reason === undefined ? { supported: true } : { supported: false, reason }];
  });
  return Object.fromEntries(entries) as Capabilities;
}
