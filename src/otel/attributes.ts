// Every attribute's name. Those of `gen_ai` follow OpenTelemetry's GenAI conventions, which are still in development.

import type { Attributes } from "@opentelemetry/api";
import type { AgentEvent, ModelUsage, TurnResult } from "../index.ts";
import { compact } from "../support/json.ts";

export type EventOf<Type extends AgentEvent["type"]> = Extract<AgentEvent, { type: Type }>;

/** What is known of a turn before its result. */
export interface Opening {
  turnId: string;
  agent: string | undefined;
  model: string | undefined;
}

export const ERROR_TYPE = "error.type";

export const agentSpanName = (agent: string | undefined): string => (agent ? `invoke_agent ${agent}` : "invoke_agent");

export function ofAgent(agent: string | undefined, turnId: string): Attributes {
  return compact({ "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, "reins.turn.id": turnId });
}

export function ofUsage(usage: ModelUsage): Attributes {
  return compact({
    "gen_ai.usage.input_tokens": usage.inputTokens,
    "gen_ai.usage.output_tokens": usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": usage.cachedInputTokens,
    "gen_ai.usage.cache_creation.input_tokens": usage.cacheWriteTokens,
    "gen_ai.usage.reasoning.output_tokens": usage.reasoningTokens,
    "reins.cost.usd": usage.costUsd,
  });
}

const FINISH_REASONS = { completed: "stop", interrupted: "interrupted", failed: "error" } as const;

export function ofResult(result: TurnResult, opening: Opening): Attributes {
  return compact({
    "gen_ai.agent.name": result.agent,
    "gen_ai.agent.version": result.agentVersion,
    "gen_ai.conversation.id": result.sessionId,
    // A fallback was not asked for that model.
    "gen_ai.request.model": result.agent === opening.agent ? opening.model : undefined,
    "gen_ai.response.model": result.model,
    "gen_ai.response.finish_reasons": [FINISH_REASONS[result.status]],
    ...ofUsage(result.usage),
    "reins.cost.source": result.usage.costSource,
    "reins.turn.status": result.status,
    "reins.turn.changed_files": result.changedFiles.length,
    "reins.turn.denials": result.denials.length,
  });
}

export function ofMessages(prompts: readonly string[], { text, status }: TurnResult): Attributes {
  const parts = (content: string): object[] => [{ type: "text", content }];
  return {
    "gen_ai.input.messages": JSON.stringify(prompts.map((prompt) => ({ role: "user", parts: parts(prompt) }))),
    "gen_ai.output.messages": JSON.stringify([
      { role: "assistant", parts: parts(text), finish_reason: FINISH_REASONS[status] },
    ]),
  };
}

export function ofCall(event: EventOf<"tool_call">, content: boolean): Attributes {
  return compact({
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": event.tool,
    "gen_ai.tool.call.id": event.callId,
    "gen_ai.tool.type": event.inProcess ? "function" : "extension",
    "gen_ai.tool.call.arguments": content ? JSON.stringify(event.input) : undefined,
    "reins.tool.native_name": event.nativeTool,
  });
}

export function ofPermission({ decision, by, reason }: EventOf<"permission">, content: boolean): Attributes {
  return compact({
    "reins.permission.decision": decision,
    "reins.permission.by": by,
    "reins.permission.reason": content ? reason : undefined,
  });
}

export function ofToolResult({ output, exitCode }: EventOf<"tool_result">, content: boolean): Attributes {
  return compact({ "gen_ai.tool.call.result": content ? output : undefined, "reins.tool.exit_code": exitCode });
}

/** The attributes of an event that becomes a span's event, and nothing for any other. A message may quote content. */
export function ofIncident(event: AgentEvent, content: boolean): Attributes | undefined {
  const said = (message: string): Attributes => (content ? { "reins.message": message } : {});
  switch (event.type) {
    case "agent_switched":
      return { "reins.from": event.from, "reins.to": event.to, [ERROR_TYPE]: event.code, ...said(event.message) };
    case "retry":
      return { "reins.attempt": event.attempt, [ERROR_TYPE]: event.code, ...said(event.message) };
    case "compaction":
      return compact({ "reins.tokens_before": event.tokensBefore, "reins.tokens_after": event.tokensAfter });
    case "warning":
      return said(event.message);
    case "permission_request":
      return {};
    default:
      return undefined;
  }
}
