import type { ClaudeTerminalOptions } from "../../core/types.ts";
import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { label } from "../../support/json.ts";
import { callback, strictObject } from "../../support/schema.ts";
import { nativeShape } from "../claude/args.ts";
import { traits } from "../claude/traits.ts";
import { connect } from "./connection.ts";
import { startScreen } from "./screens.ts";

const { maxTurns: _headlessOnly, ...shape } = nativeShape;

const HAS = `gate denialReason rewriteInput untrustedProject resume continueLast fork model effort thinking systemPrompt
  appendSystemPrompt expand contextUsage subagents subagentUsage questions elicitations tools mcpServers output caps
  cassettes
  listSessions readSession sandbox plans`;

export const driver: Driver<ClaudeTerminalOptions> = {
  ...traits,
  displayName: "Claude Code in a terminal",
  isVariant: true,
  capabilities: claim(HAS, {
    deltas: "Its transcript holds only whole blocks.",
    liveOutput: "Its transcript has a command's output only at the end.",
    literalPrompts: "Its input box changes some whitespace, and acts on /commands and @files.",
    forkAt: 'It ignores the flag for that. Fork with the agent "claude", and resume the copy.',
    setModel: "Its /model command also changes your settings.",
    listModels: "Only a menu on its screen lists them.",
    nativeModes: "Only a key that cycles through them changes the mode of a running session.",
    cost: "Its transcript has the cost only after it exits.",
    retryEvents: "Its transcript does not record them.",
    dialogs: "They are only drawn on its screen, so they are cancelled and the turn fails.",
    images: "Its input box reads a pasted image in the background, and does not say when it is done.",
    steer: "Keys typed during a turn could land in a dialog.",
  }),
  modelAliases: /^(default|best|opus|opusplan|sonnet|haiku|fable)(\[1m\])?$/i,
  nativeSchema: strictObject({ ...shape, onOutput: callback }).partial(),
  explainExit: (output, options) => traits.explainExit?.(output, options) ?? startScreen(output),
  // These records quote the system prompt, with the user's skills and instructions.
  announces: ({ type }) => (/^(attachment|api-request)/.test(label(type)) ? "" : undefined),
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
