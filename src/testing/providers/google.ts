import { pieces } from "../../script/steps.ts";
import { type JsonObject, obj, objects, str } from "../../support/json.ts";
import type { Provider, Reply } from "./provider.ts";

const STATUSES: Record<number, string> = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
};

const FINISHES = { whole: "STOP", refusal: "SAFETY", length: "MAX_TOKENS" };

function response(reply: Reply, parts: JsonObject[], last: boolean): JsonObject {
  const { inputTokens, cachedInputTokens, outputTokens, reasoningTokens } = reply.usage;
  const usageMetadata = {
    promptTokenCount: inputTokens,
    cachedContentTokenCount: cachedInputTokens,
    candidatesTokenCount: outputTokens - reasoningTokens,
    thoughtsTokenCount: reasoningTokens,
    totalTokenCount: inputTokens + outputTokens,
  };
  const candidate = {
    index: 0,
    content: { role: "model", parts },
    finishReason: last ? FINISHES[reply.cut ?? "whole"] : undefined,
  };
  return {
    responseId: reply.id,
    modelVersion: reply.model,
    candidates: [candidate],
    usageMetadata: last ? usageMetadata : undefined,
  };
}

// A thought arrives whole.
const thoughts = ({ thinking }: Reply): JsonObject[] =>
  thinking === undefined ? [] : [{ text: thinking, thought: true }];
const calls = (reply: Reply): JsonObject[] =>
  reply.calls.map(({ name, input }) => ({ functionCall: { name, args: input } }));

/** Google's Gemini API. */
export const google: Provider = {
  contextFull: {
    error: {
      code: 400,
      status: "INVALID_ARGUMENT",
      message: "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    },
  },
  path: /\/models\/[^/]+:(streamG|g)enerateContent$/,
  read(body, path) {
    const parts = objects(body.contents).flatMap((content) => (content.role === "user" ? objects(content.parts) : []));
    const results = parts.flatMap(({ functionResponse }) =>
      functionResponse ? [obj(obj(functionResponse).response)] : [],
    );
    return {
      model: /\/models\/([^/]+):/.exec(path)?.[1] ?? "",
      streams: path.includes(":stream"),
      tools: objects(body.tools).flatMap((tool) =>
        objects(tool.functionDeclarations).flatMap(({ name }) => str(name) ?? []),
      ),
      userTexts: parts.flatMap(({ text }) => str(text) ?? []),
      toolResults: results.map((result) => str(result.output ?? result.error) ?? JSON.stringify(result)),
    };
  },
  whole: (reply) =>
    response(reply, [...thoughts(reply), ...pieces(reply.text).map((text) => ({ text })), ...calls(reply)], true),
  stream(reply) {
    const deltas = [...thoughts(reply), ...pieces(reply.text).map((text) => ({ text }))];
    return [
      ...deltas.map((part) => ({ data: response(reply, [part], false), isDelta: true })),
      { data: response(reply, reply.calls.length > 0 ? calls(reply) : [{ text: "" }], true) },
    ];
  },
  error: (status, message) => ({ error: { code: status, message, status: STATUSES[status] ?? "INTERNAL" } }),
};
