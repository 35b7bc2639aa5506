import type {
  JSONObject,
  LanguageModelV4GenerateResult,
  LanguageModelV4ToolCall,
  LanguageModelV4ToolResult,
  LanguageModelV4Usage,
} from "@ai-sdk/provider";
import type { AgentEvent, TurnResult, Usage } from "../index.ts";
import { compact } from "../support/json.ts";

/** The `kind` of the custom part that withdraws the parts of a message. */
export const DISCARDED = "reins.discarded";

/** The SDK joins text parts with nothing between them, so each after the first begins with this. */
export const PARAGRAPH = "\n\n";

/** Without `providerExecuted` the SDK runs the call again, and without `dynamic` it takes the call for invalid. */
export function toolPart(
  event: Extract<AgentEvent, { type: "tool_call" | "tool_result" }>,
  toolName: string,
): LanguageModelV4ToolCall | LanguageModelV4ToolResult {
  const { callId: toolCallId, tool, nativeTool, parentCallId } = event;
  const exitCode = event.type === "tool_result" ? event.exitCode : undefined;
  const providerMetadata = { reins: compact({ tool, nativeTool, parentCallId, exitCode }) };
  const shared = { toolCallId, toolName, dynamic: true, providerMetadata };
  return event.type === "tool_call"
    ? { type: "tool-call", ...shared, input: JSON.stringify(event.input), providerExecuted: true }
    : { type: "tool-result", ...shared, result: event.output, isError: event.isError };
}

function usageOf(usage: Usage): LanguageModelV4Usage {
  const { inputTokens: input, cachedInputTokens: cacheRead, cacheWriteTokens: cacheWrite } = usage;
  const { outputTokens: output, reasoningTokens: reasoning } = usage;
  return {
    inputTokens: {
      total: input,
      noCache: input && input - (cacheRead ?? 0) - (cacheWrite ?? 0),
      cacheRead,
      cacheWrite,
    },
    outputTokens: { total: output, text: output && output - (reasoning ?? 0), reasoning },
  };
}

const REASONS = { completed: "stop", interrupted: "other", failed: "error" } as const;

export function endingOf(
  result: TurnResult,
): Pick<LanguageModelV4GenerateResult, "finishReason" | "usage" | "providerMetadata"> {
  return {
    finishReason: { unified: REASONS[result.status], raw: result.error?.code ?? result.status },
    usage: usageOf(result.usage),
    // A result is plain data.
    providerMetadata: { reins: result as unknown as JSONObject },
  };
}

export function responseOf({ turnId, model }: TurnResult): { id?: string; modelId?: string } {
  return { ...(turnId && { id: turnId }), ...(model && { modelId: model }) };
}
