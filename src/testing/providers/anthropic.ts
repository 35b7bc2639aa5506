import { pieces } from "../../script/steps.ts";
import { type JsonObject, objects, str, textOf } from "../../support/json.ts";
import { argumentText, type Chunk, type Provider, type Reply } from "./provider.ts";

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const CUTS = { refusal: "refusal", length: "max_tokens" };

function blocks({ thinking, text, calls }: Reply): JsonObject[] {
  return [
    ...(thinking === undefined ? [] : [{ type: "thinking", thinking, signature: "scripted" }]),
    ...(text === undefined ? [] : [{ type: "text", text }]),
    ...calls.map(({ id, name, input }) => ({ type: "tool_use", id: `toolu_${id}`, name, input })),
  ];
}

function message(reply: Reply): JsonObject & { usage: JsonObject } {
  const { inputTokens, cachedInputTokens, outputTokens, reasoningTokens } = reply.usage;
  return {
    id: `msg_${reply.id}`,
    type: "message",
    role: "assistant",
    model: reply.model,
    content: blocks(reply),
    stop_reason: reply.cut ? CUTS[reply.cut] : reply.calls.length > 0 ? "tool_use" : "end_turn",
    stop_sequence: null,
    usage: {
      input_tokens: inputTokens - cachedInputTokens,
      cache_read_input_tokens: cachedInputTokens,
      cache_creation_input_tokens: 0,
      output_tokens: outputTokens,
      output_tokens_details: { thinking_tokens: reasoningTokens },
    },
  };
}

function chunk(type: string, fields: JsonObject = {}, isDelta = false): Chunk {
  return { event: type, data: { type, ...fields }, isDelta };
}

function streamBlock(block: JsonObject, index: number): Chunk[] {
  const start = (empty: JsonObject): Chunk =>
    chunk("content_block_start", { index, content_block: { ...block, ...empty } });
  const delta = (fields: JsonObject, isDelta = false): Chunk =>
    chunk("content_block_delta", { index, delta: fields }, isDelta);
  const stop = chunk("content_block_stop", { index });
  if (block.type === "text") {
    return [
      start({ text: "" }),
      ...pieces(str(block.text)).map((text) => delta({ type: "text_delta", text }, true)),
      stop,
    ];
  }
  if (block.type === "thinking") {
    const deltas = pieces(str(block.thinking)).map((thinking) => delta({ type: "thinking_delta", thinking }, true));
    return [
      start({ thinking: "", signature: "" }),
      ...deltas,
      delta({ type: "signature_delta", signature: block.signature }),
      stop,
    ];
  }
  const json = argumentText({ name: "", input: block.input as JsonObject });
  return [start({ input: {} }), delta({ type: "input_json_delta", partial_json: json }), stop];
}

/** Anthropic's Messages API. */
export const anthropic: Provider = {
  contextFull: {
    type: "error",
    error: { type: "invalid_request_error", message: "prompt is too long: 1200000 tokens > 1000000 maximum" },
  },
  path: /\/v1\/messages$/,
  read(body) {
    const fromUser = objects(body.messages).filter(({ role }) => role === "user");
    const results = fromUser.flatMap(({ content }) => objects(content)).filter(({ type }) => type === "tool_result");
    return {
      model: str(body.model) ?? "",
      streams: body.stream === true,
      tools: objects(body.tools).flatMap((tool) => str(tool.name) ?? []),
      userTexts: fromUser.flatMap(
        ({ content }) => str(content) ?? objects(content).flatMap((block) => str(block.text) ?? []),
      ),
      toolResults: results.map(({ content }) => textOf(content)),
    };
  },
  whole: message,
  stream(reply) {
    const { usage, stop_reason, ...head } = message(reply);
    const usageAtStart = {
      ...usage,
      output_tokens: Math.min(1, reply.usage.outputTokens),
      output_tokens_details: undefined,
    };
    return [
      chunk("message_start", { message: { ...head, content: [], stop_reason: null, usage: usageAtStart } }),
      ...blocks(reply).flatMap(streamBlock),
      chunk("message_delta", {
        delta: {
          stop_reason,
          stop_sequence: null,
          stop_details: reply.cut === "refusal" ? { type: "refusal", category: "cyber" } : null,
        },
        usage,
      }),
      chunk("message_stop"),
    ];
  },
  error: (status, text) => ({ type: "error", error: { type: ERROR_TYPES[status] ?? "api_error", message: text } }),
};
