import { capabilitiesExcept } from "../../core/capabilities.ts";
import type { Driver } from "../../driver/driver.ts";
import { callback, strictObject } from "../../support/schema.ts";
import { nativeShape } from "../claude/args.ts";
import { traits } from "../claude/traits.ts";
import { connect } from "./connection.ts";
import type { ClaudeTerminalOptions } from "./options.ts";
import { startScreen } from "./screens.ts";

const { maxTurns: _headlessOnly, ...shape } = nativeShape;

export const driver: Driver<ClaudeTerminalOptions> = {
  ...traits,
  displayName: "Claude Code in a terminal",
  isVariant: true,
  capabilities: capabilitiesExcept({
    deltas: "Its transcript holds only whole blocks.",
    literalPrompts: "Its input box changes some whitespace, and acts on /commands and @files.",
    setModel: "Its /model command also changes your settings.",
    listModels: "Only a menu on its screen lists them.",
    nativeModes: "Only a key that cycles through them changes the mode of a running session.",
    cost: "Its transcript has the cost only after it exits.",
    retryEvents: "Its transcript does not record them.",
    dialogs: "They are only drawn on its screen, so they are cancelled and the turn fails.",
    images: "Its input box reads a pasted image in the background, and does not say when it is done.",
    cassettes: "It has no wire: it is read from its screen and its files.",
    steer: "Keys typed during a turn could land in a dialog.",
  }),
  nativeSchema: strictObject({ ...shape, onOutput: callback }).partial(),
  explainExit: (output, options) => traits.explainExit?.(output, options) ?? startScreen(output),
  open: connect,
  scripted: async () => (await import("./scripted.ts")).scripted,
};
