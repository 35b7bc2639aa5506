import * as z from "zod";
import type { FakeOptions } from "../../core/types.ts";
import { claim } from "../../driver/capabilities.ts";
import type { Driver } from "../../driver/contract.ts";
import { strictObject } from "../../support/schema.ts";
import { connect } from "./connection.ts";
import { TOOLS } from "./tools.ts";

const HAS = `deltas literalPrompts gate denialReason rewriteInput untrustedProject resume continueLast fork model
  setModel listModels effort thinking systemPrompt appendSystemPrompt expand nativeModes contextUsage subagents
  subagentUsage cost questions elicitations dialogs tools mcpServers output caps images steer
  sandbox liveOutput plans`;

/** It takes nearly every option, so that a program runs on it unchanged. Its script decides, whatever they say. */
export const driver: Driver<FakeOptions> = {
  displayName: "The fake agent",
  inProcess: true,
  capabilities: claim(HAS, {
    forkAt: "It stores no sessions.",
    listSessions: "It stores no sessions.",
    readSession: "It stores no sessions.",
    retryEvents: "It does not retry, so that each scripted error fails one turn.",
    cassettes: "Its script already says all that it does.",
  }),
  tools: TOOLS,
  hasDirectTools: true,
  nativeSchema: strictObject({ script: z.unknown() }).partial(),
  configVariables: () => ({}),
  open: connect,
};
