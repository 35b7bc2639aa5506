import { pieces } from "../../script/steps.ts";
import { type JsonObject, objects, str, textOf } from "../../support/json.ts";
import { argumentText, type Chunk, OPENAI_CONTEXT_FULL, openAiError, type Provider, type Reply } from "./provider.ts";

const CUTS = { refusal: "content_filter", length: "max_output_tokens" };

function items({ id, thinking, text, calls }: Reply): JsonObject[] {
  const content = [{ type: "output_text", text, annotations: [] }];
  return [
    ...(thinking === undefined
      ? []
      : [{ type: "reasoning", id: `rs_${id}`, summary: [{ type: "summary_text", text: thinking }] }]),
    ...(text === undefined
      ? []
      : [{ type: "message", id: `msg_${id}`, role: "assistant", status: "completed", content }]),
    ...calls.map((call) => {
      const shared = { call_id: `call_${call.id}`, name: call.name, namespace: call.namespace, status: "completed" };
      return typeof call.input === "string"
        ? { type: "custom_tool_call", id: `ctc_${call.id}`, ...shared, input: call.input }
        : { type: "function_call", id: `fc_${call.id}`, ...shared, arguments: argumentText(call) };
    }),
  ];
}

function response(reply: Reply): JsonObject {
  const { inputTokens, cachedInputTokens, outputTokens, reasoningTokens } = reply.usage;
  return {
    id: `resp_${reply.id}`,
    object: "response",
    created_at: Math.floor(Date.now() / 1000),
    status: reply.cut ? "incomplete" : "completed",
    incomplete_details: reply.cut && { reason: CUTS[reply.cut] },
    model: reply.model,
    output: items(reply),
    usage: {
      input_tokens: inputTokens,
      input_tokens_details: { cached_tokens: cachedInputTokens },
      output_tokens: outputTokens,
      output_tokens_details: { reasoning_tokens: reasoningTokens },
      total_tokens: inputTokens + outputTokens,
    },
  };
}

function chunk(name: string, fields: JsonObject): Chunk {
  const type = `response.${name}`;
  return { event: type, data: { type, ...fields }, isDelta: name.endsWith("text.delta") };
}

function streamItem(item: JsonObject, index: number): Chunk[] {
  const at = { item_id: item.id, output_index: index };
  const added = (empty: JsonObject): Chunk => chunk("output_item.added", { ...at, item: { ...item, ...empty } });
  const done = chunk("output_item.done", { ...at, item });
  if (item.type === "message") {
    const deltas = pieces(textOf(item.content)).map((delta) =>
      chunk("output_text.delta", { ...at, content_index: 0, delta }),
    );
    const part = { type: "output_text", text: "", annotations: [] };
    return [added({ content: [] }), chunk("content_part.added", { ...at, content_index: 0, part }), ...deltas, done];
  }
  if (item.type !== "reasoning") return [added({}), done];
  const where = { ...at, summary_index: 0 };
  const text = textOf(item.summary);
  return [
    added({ summary: [] }),
    chunk("reasoning_summary_part.added", { ...where, part: { type: "summary_text", text: "" } }),
    ...pieces(text).map((delta) => chunk("reasoning_summary_text.delta", { ...where, delta })),
    chunk("reasoning_summary_text.done", { ...where, text }),
    done,
  ];
}

function toolNames(tools: unknown): string[] {
  return objects(tools).flatMap((tool) =>
    tool.type === "namespace" ? toolNames(tool.tools) : (str(tool.name ?? tool.type) ?? []),
  );
}

/** OpenAI's Responses API. */
export const responses: Provider = {
  contextFull: OPENAI_CONTEXT_FULL,
  path: /\/responses$/,
  read(body) {
    const input = objects(body.input);
    const prompts = input.filter(({ role, type }) => role === "user" || type === "agent_message");
    return {
      model: str(body.model) ?? "",
      streams: body.stream === true,
      // Some models get their tools as an input item.
      tools: [body, ...input.filter(({ type }) => type === "additional_tools")].flatMap(({ tools }) =>
        toolNames(tools),
      ),
      userTexts: prompts.flatMap(
        ({ content }) =>
          str(content) ?? objects(content).flatMap((part) => str(part.text ?? part.encrypted_content) ?? []),
      ),
      toolResults: input.filter(({ type }) => str(type)?.endsWith("_call_output")).map(({ output }) => textOf(output)),
    };
  },
  whole: response,
  stream: (reply) => [
    chunk("created", { response: { ...response(reply), status: "in_progress", output: [], usage: null } }),
    ...items(reply).flatMap(streamItem),
    chunk(reply.cut ? "incomplete" : "completed", { response: response(reply) }),
  ],
  error: openAiError,
};
