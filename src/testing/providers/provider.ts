import type { ModelRequest } from "../../core/script.ts";
import type { ModelCall } from "../../driver/contract.ts";
import type { JsonObject } from "../../support/json.ts";

/** What the model says, before it is put in a provider's format. */
export interface Reply {
  id: string;
  model: string;
  thinking: string | undefined;
  text: string | undefined;
  /** Why it ends early, if it does. */
  cut: "refusal" | "length" | undefined;
  calls: (ModelCall & { id: string })[];
  usage: { inputTokens: number; cachedInputTokens: number; outputTokens: number; reasoningTokens: number };
}

/** One server-sent event. */
export interface Chunk {
  event?: string;
  data: JsonObject | string;
  /** It carries a piece of text or thinking. A fault strikes after the last of these. */
  isDelta?: boolean;
}

/** One provider's API. */
export interface Provider {
  /** The paths of its requests for a reply. */
  readonly path: RegExp;
  read(
    body: JsonObject,
    path: string,
  ): Pick<ModelRequest, "model" | "tools" | "userTexts" | "toolResults"> & { streams: boolean };
  stream(reply: Reply): Chunk[];
  whole(reply: Reply): JsonObject;
  error(status: number, message: string): JsonObject;
  /** The body of the HTTP 400 for a request that is too long. */
  readonly contextFull: JsonObject;
}

export function argumentText({ input }: ModelCall): string {
  return typeof input === "string" ? input : JSON.stringify(input);
}

export const OPENAI_CONTEXT_FULL: JsonObject = {
  error: {
    message: "Your input exceeds the context window of this model.",
    type: "invalid_request_error",
    code: "context_length_exceeded",
  },
};

/** The error body that both of OpenAI's APIs use. */
export function openAiError(status: number, message: string): JsonObject {
  const codes: Record<number, string> = { 401: "invalid_api_key", 404: "model_not_found", 429: "rate_limit_exceeded" };
  return {
    error: { message, type: status >= 500 ? "server_error" : "invalid_request_error", code: codes[status] ?? null },
  };
}
