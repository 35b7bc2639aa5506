import type { Capabilities, Capability } from "../core/types.ts";

/** Each capability in a few words, in the order that tables show them. */
export const CAPABILITY_TITLES: Record<Capability, string> = {
  deltas: "Stream text as it is written",
  liveOutput: "Stream a running command's output",
  plans: "Report the to-do list",
  literalPrompts: "Take any text as a literal prompt",
  gate: "Every tool call passes the gate",
  denialReason: "The model reads why a call was denied",
  rewriteInput: "A call's input can be changed",
  untrustedProject: "A checkout's own code can be kept from running",
  sandbox: "Commands run in a sandbox",
  resume: "Resume a session by id",
  continueLast: "Continue the latest session",
  fork: "Fork a session",
  forkAt: "Fork at an earlier turn",
  listSessions: "List stored sessions",
  readSession: "Read a stored session",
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

type NamesIn<Text> = Text extends `${infer Word} ${infer Rest}`
  ? NamesIn<Word> | NamesIn<Rest>
  : Text extends `${infer Word}\n`
    ? Word
    : Text;

/**
 * `has` names the capabilities that a driver claims, between spaces. `lacks` gives the reason for each other one,
 * so a new capability fails to compile until every driver has answered for it.
 */
export function claim<const Has extends string>(
  has: Has,
  lacks: Record<Exclude<Capability, NamesIn<Has>>, string>,
): Capabilities {
  const claimed = has.split(/\s+/);
  const supportOf = (name: string): Capabilities[Capability] =>
    claimed.includes(name) ? { supported: true } : { supported: false, reason: Reflect.get(lacks, name) };
  return Object.fromEntries(Object.keys(CAPABILITY_TITLES).map((name) => [name, supportOf(name)])) as Capabilities;
}
