import type { StoredItem } from "../../../driver/contract.ts";
import { type JsonObject, num, obj, str } from "../../../support/json.ts";
import { callOf, resultOf } from "../tools.ts";

/** What the user typed, if the event says so. A message that Copilot writes itself has a source (seen in 1.0.102). */
export function typedIn({ type, data, agentId }: JsonObject): string | undefined {
  const { content, source = "user", isAutopilotContinuation } = obj(data);
  const isOwn =
    agentId !== undefined || !/^(user|command-)/.test(str(source) ?? "user") || isAutopilotContinuation === true;
  return type === "user.message" && !isOwn ? str(content) : undefined;
}

/** The items in one stored event. `parents` gathers the call that started each subagent. */
export function itemsIn(event: JsonObject, parents: Map<unknown, string | undefined>): StoredItem[] {
  const data = obj(event.data);
  if (event.type === "subagent.started") parents.set(event.agentId ?? null, str(data.toolCallId));
  const parentCallId = parents.get(event.agentId) ?? str(data.parentToolCallId) ?? str(event.agentId);
  const text = typedIn(event);
  if (text !== undefined)
    return [
      data.delivery === "steering" ? { type: "user_message", text } : { type: "prompt", text, cut: str(event.id) },
    ];
  switch (event.type) {
    case "assistant.message": {
      const said = (type: "thinking" | "text", words: string | undefined): StoredItem[] =>
        words ? [{ type, text: words, messageId: str(data.messageId) ?? "", parentCallId }] : [];
      return [...said("thinking", str(data.reasoningText)), ...said("text", str(data.content))];
    }
    case "tool.execution_start":
      return [{ type: "tool_call", ...callOf(data, parentCallId) }];
    case "tool.execution_complete":
      return [resultOf(data)];
    case "session.error":
      return [{ type: "warning", message: str(data.message) ?? "", parentCallId }];
    case "session.compaction_complete": {
      const [tokensBefore, tokensAfter] = [num(data.preCompactionTokens), num(data.postCompactionTokens)];
      return data.success === true ? [{ type: "compaction", tokensBefore, tokensAfter, parentCallId }] : [];
    }
    default:
      return [];
  }
}
