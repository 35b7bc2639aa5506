import type { LanguageModelV4CallOptions, SharedV4Warning } from "@ai-sdk/provider";
import { type AgentEvent, capabilities, type PromptInput, type Schema, type SessionOptions } from "../index.ts";
import { compact } from "../support/json.ts";
import { invalidOptions, refuse, unsupported } from "../support/problems.ts";
import { name, optionProblems, strictObject } from "../support/schema.ts";
import { divide, historyOf } from "./messages.ts";

/** The settings of a model request, which the agent makes and reins does not. */
const IGNORED = [
  "maxOutputTokens",
  "temperature",
  "topP",
  "topK",
  "presencePenalty",
  "frequencyPenalty",
  "stopSequences",
  "seed",
] as const;

const providerSchema = strictObject({ sessionId: name }, { resume: "sessionId" }).partial();

/** One call of the SDK's, in the terms of a session. */
export interface Request {
  options: SessionOptions;
  prompt: PromptInput;
  warnings: SharedV4Warning[];
}

export async function readRequest(base: SessionOptions, call: LanguageModelV4CallOptions): Promise<Request> {
  const ours = call.providerOptions?.reins ?? {};
  refuse(optionProblems(providerSchema, ours, ["providerOptions", "reins"]));
  if (call.toolChoice !== undefined && call.toolChoice.type !== "auto")
    throw unsupported(
      'An agent chooses its own tools, so toolChoice can only be "auto". To restrict them, give agentModel "permissions".',
    );
  const { system, prompt, earlier } = divide(call.prompt);
  const warnings = warningsAbout(call);
  if (system.length > 0 && !(await takesInstructions(base))) {
    prompt.unshift(...system.splice(0).map((text) => ({ type: "text" as const, text })));
    const details =
      "The agent, or a fallback, cannot add to its system prompt. They were put before the user's message.";
    warnings.push({ type: "compatibility", feature: "system messages", details });
  }
  const signals = [base.signal, call.abortSignal].filter((signal) => signal !== undefined);
  const options: SessionOptions = {
    ...base,
    ...compact({
      appendSystemPrompt: [base.appendSystemPrompt, ...system].filter(Boolean).join("\n\n") || undefined,
      effort: call.reasoning === "provider-default" || call.reasoning === "none" ? undefined : call.reasoning,
      output: schemaOf(call),
      signal: signals.length > 1 ? AbortSignal.any(signals) : signals[0],
    }),
  };

  if (typeof ours.sessionId === "string") {
    // The options that say where a conversation begins have done their work.
    const { continueLast, fork, forkAt, history, ...rest } = options;
    return { options: { ...rest, resume: ours.sessionId }, prompt, warnings };
  }
  if (earlier.length > 0 && base.resume === undefined && !base.continueLast) {
    const events = historyOf(earlier, (file) => {
      const details = `Earlier messages are handed over as text, so ${file} is left out. Give a sessionId to keep it.`;
      warnings.push({ type: "compatibility", feature: "files in earlier messages", details });
    });
    options.history = extended(base.history, events);
  }
  return { options, prompt, warnings };
}

async function takesInstructions({ agent, fallback = [] }: SessionOptions): Promise<boolean> {
  const names = [agent, ...fallback.map((entry) => (typeof entry === "string" ? entry : entry.agent))];
  const all = await Promise.all(names.map((one) => capabilities(one)));
  return all.every(({ appendSystemPrompt }) => appendSystemPrompt.supported);
}

function extended(history: SessionOptions["history"], events: AgentEvent[]): SessionOptions["history"] {
  if (history === undefined) return events;
  if (typeof history === "string")
    throw invalidOptions('Earlier messages cannot be added to a "history" that is a path. Give its content instead.');
  return "turns" in history
    ? { ...history, turns: [...history.turns, { prompt: "", events }] }
    : [...history, ...events];
}

function schemaOf({ responseFormat: format }: LanguageModelV4CallOptions): Schema | undefined {
  if (format?.type !== "json") return undefined;
  return { ...compact({ title: format.name, description: format.description }), ...format.schema };
}

function warningsAbout(call: LanguageModelV4CallOptions): SharedV4Warning[] {
  const ignored = (feature: string, details: string): SharedV4Warning => ({ type: "unsupported", feature, details });
  const settings: string[] = IGNORED.filter((key) => call[key] !== undefined);
  if (call.reasoning === "none") settings.push('reasoning: "none"');
  // The SDK adds this header by itself.
  if (Object.keys(compact(call.headers ?? {})).some((key) => key.toLowerCase() !== "user-agent"))
    settings.push("headers");
  const names = (call.tools ?? []).map((tool) => tool.name).join(", ");
  return [
    ...settings.map((setting) => ignored(setting, "The agent makes its own model requests.")),
    ...(names === "" ? [] : [ignored("tools", `The agent cannot call ${names}. Give agentModel "tools" instead.`)]),
  ];
}
