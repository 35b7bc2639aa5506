import { pieces } from "../../script/steps.ts";
import { type JsonObject, obj, objects, str, textOf } from "../../support/json.ts";
import { argumentText, type Chunk, OPENAI_CONTEXT_FULL, openAiError, type Provider, type Reply } from "./provider.ts";

const CUTS = { refusal: "content_filter", length: "length" };

function parts(reply: Reply): { head: JsonObject; calls: JsonObject[]; finish: string; usage: JsonObject } {
  const { inputTokens, cachedInputTokens, outputTokens, reasoningTokens } = reply.usage;
  return {
    head: { id: `chatcmpl-${reply.id}`, created: Math.floor(Date.now() / 1000), model: reply.model },
    calls: reply.calls.map((call, index) => {
      const { name, input } = call;
      const body =
        typeof input === "string"
          ? { type: "custom", custom: { name, input } }
          : { type: "function", function: { name, arguments: argumentText(call) } };
      return { index, id: `call_${call.id}`, ...body };
    }),
    finish: reply.cut ? CUTS[reply.cut] : reply.calls.length > 0 ? "tool_calls" : "stop",
    usage: {
      prompt_tokens: inputTokens,
      prompt_tokens_details: { cached_tokens: cachedInputTokens },
      completion_tokens: outputTokens,
      completion_tokens_details: { reasoning_tokens: reasoningTokens },
      total_tokens: inputTokens + outputTokens,
    },
  };
}

/** OpenAI's Chat Completions API, with the `reasoning_content` field that compatible servers add. */
export const chat: Provider = {
  contextFull: OPENAI_CONTEXT_FULL,
  path: /\/chat\/completions$/,
  read(body) {
    const from = (role: string): string[] =>
      objects(body.messages).flatMap((message) => (message.role === role ? textOf(message.content) : []));
    return {
      model: str(body.model) ?? "",
      streams: body.stream === true,
      tools: objects(body.tools).flatMap((tool) => str(obj(tool.function ?? tool.custom).name) ?? []),
      userTexts: from("user"),
      toolResults: from("tool"),
    };
  },
  whole(reply) {
    const { head, calls, finish, usage } = parts(reply);
    const message = {
      role: "assistant",
      content: reply.text ?? null,
      reasoning_content: reply.thinking,
      tool_calls: calls.length > 0 ? calls : undefined,
    };
    return { ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason: finish }], usage };
  },
  stream(reply) {
    const { head, calls, finish, usage } = parts(reply);
    const chunk = (fields: JsonObject): Chunk => ({ data: { ...head, object: "chat.completion.chunk", ...fields } });
    const delta = (fields: JsonObject, reason: string | null = null): Chunk =>
      chunk({ choices: [{ index: 0, delta: fields, finish_reason: reason }] });
    return [
      delta({ role: "assistant" }),
      ...pieces(reply.thinking).map((piece) => ({ ...delta({ reasoning_content: piece }), isDelta: true })),
      ...pieces(reply.text).map((content) => ({ ...delta({ content }), isDelta: true })),
      ...calls.map((call) => delta({ tool_calls: [call] })),
      delta({}, finish),
      chunk({ choices: [], usage }),
      { data: "[DONE]" },
    ];
  },
  error: openAiError,
};
