/**
 * A coding agent as a language model of the AI SDK.
 *
 * @packageDocumentation
 */

import type { LanguageModelV4 } from "@ai-sdk/provider";
import type { AgentModel } from "../core/entries/ai-sdk.ts";
import type { SessionOptions } from "../index.ts";
import { invalidOptions } from "../support/problems.ts";
import { generate } from "./generate.ts";
import { stream } from "./stream.ts";

export type { AgentModel } from "../core/entries/ai-sdk.ts";

/** Makes a model for `generateText` and `streamText`. Each call starts the agent, runs one turn, and closes the session. */
export function agentModel(options: SessionOptions): AgentModel {
  if (typeof options?.agent !== "string")
    throw invalidOptions('agentModel needs the options of a session, such as { agent: "claude" }.');
  const model = {
    specificationVersion: "v4",
    provider: "reins",
    modelId: options.model === undefined ? options.agent : `${options.agent}:${options.model}`,
    supportedUrls: {},
    doGenerate: (call) => generate(options, call),
    doStream: (call) => stream(options, call),
  } satisfies LanguageModelV4;
  return model as AgentModel;
}
