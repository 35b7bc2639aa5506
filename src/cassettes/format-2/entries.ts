// What the incoming entries of format 2 hold. Stored cassettes depend on these shapes, so they only ever gain optional
// fields. Where the driver's contract changes, the recorder and the player translate.
import * as z from "zod";
import type { ErrorCode } from "../../core/types.ts";
import { lookUp } from "../../support/json.ts";
import type { Entry } from "../tape.ts";

const text = z.string();
const [someText, someNumber, someFlag] = [text.optional(), z.number().optional(), z.boolean().optional()];
const object = z.record(text, z.unknown());
const code = z.custom<ErrorCode>((value) => typeof value === "string");
const fields = <const Keys extends string, Type>(keys: readonly Keys[], type: Type): Record<Keys, Type> =>
  Object.fromEntries(keys.map((key) => [key, type])) as Record<Keys, Type>;
const typed = <const Type extends string, Shape extends z.ZodRawShape>(types: readonly Type[], shape: Shape) =>
  z.object({ type: z.literal(types), parentCallId: someText, ...shape });

const spec = z.object({
  tool: z.enum(["bash", "edit", "read", "web_search", "web_fetch", "subagent", "question"]).exactOptional(),
  ...fields(["harmless", "searchesAddedFolders", "unconfined", "skipsGit"], z.literal(true).exactOptional()),
  searches: z.enum(["names", "contents"]).exactOptional(),
  ...fields(
    [
      "command",
      "cwd",
      "path",
      "glob",
      "url",
      "query",
      "content",
      "oldText",
      "newText",
      "edits",
      "patch",
      "skipsIgnoredBut",
    ],
    text.exactOptional(),
  ),
});
const call = {
  callId: text,
  parentCallId: someText,
  nativeTool: text,
  nativeInput: object,
  tool: someText,
  spec: spec.optional(),
  cwd: someText,
};
const question = z.object({
  question: text,
  header: someText,
  options: z.array(z.object({ label: text, description: someText })),
  multiple: z.boolean(),
});
const usage = z.object({
  ...fields(
    ["inputTokens", "cachedInputTokens", "cacheWriteTokens", "outputTokens", "reasoningTokens", "costUsd"],
    someNumber,
  ),
  costSource: z.enum(["reported", "estimated"]).optional(),
});
const info = { sessionId: text, agentVersion: someText, model: someText };
const server = z.object({ name: text, status: z.enum(["connected", "pending", "failed", "needs_auth", "disabled"]) });
const change = z.object({ path: text, change: z.enum(["created", "edited", "deleted"]), diff: someText });

const event = z.discriminatedUnion("type", [
  typed(["session_started"], { ...info, mcpServers: z.array(server), credentialSource: someText }),
  typed(["text_delta", "thinking_delta", "text", "thinking"], { text, messageId: text }),
  typed(["own_place"], { path: text, use: z.enum(["read", "scratch", "memory"]) }),
  typed(["discarded"], { messageId: text }),
  typed(["tool_call"], call),
  typed(["tool_result"], {
    callId: text,
    output: text,
    isError: z.boolean(),
    exitCode: someNumber,
    changes: z.array(change).optional(),
    detail: z.unknown().optional(),
  }),
  typed(["tool_output"], { callId: text, text, isView: someFlag }),
  typed(["plan"], { items: z.array(z.object({ text, status: z.enum(["pending", "in_progress", "completed"]) })) }),
  typed(["tool_refused"], { callId: text, reason: text }),
  typed(["usage"], { model: text, usage, costFollows: z.literal(true).exactOptional() }),
  typed(["retry"], { attempt: z.number(), maxAttempts: someNumber, delayMs: someNumber, code, message: text }),
  typed(["rate_limit"], {
    status: z.enum(["allowed", "warning", "rejected"]),
    window: someText,
    utilization: someNumber,
    resetsAt: someText,
  }),
  typed(["compaction"], { tokensBefore: someNumber, tokensAfter: someNumber }),
  typed(["hook"], {
    source: z.enum(["agent", "reins"]),
    event: text,
    outcome: z.enum(["success", "blocked", "error"]),
    output: someText,
  }),
  typed(["warning"], { message: text }),
  typed(["native"], { unrecognized: someText }),
]);

const context = z.object({
  ...fields(["agentRestricts", "needsPerson", "fixedInput"], someFlag),
  suggestions: z.array(text).optional(),
});
const ask = z.discriminatedUnion("for", [
  z.object({ for: z.literal(["gate", "approval"]), call: z.object(call), context }),
  z.object({ for: z.literal("tool"), name: text, input: z.unknown().optional(), callId: someText }),
  z.object({ for: z.literal("budget") }),
  z.object({ for: z.literal("question"), questions: z.array(question) }),
  z.object({ for: z.literal("elicitation"), server: text, message: text, schema: object.optional(), url: someText }),
  z.object({ for: z.literal("dialog"), kind: text, payload: z.unknown().optional() }),
]);

export const SHAPES = {
  event,
  ask,
  frame: object,
  text,
  lost: text,
  info: z.object({ ...info, transcriptPath: someText }),
  failure: z.object({ code: code.optional(), message: text, retryable: someFlag, retryAt: someText }),
};
export type Shape<Kind extends keyof typeof SHAPES> = z.infer<(typeof SHAPES)[Kind]>;

export function isWellFormed({ kind, value }: Entry): boolean {
  return lookUp<z.ZodType>(SHAPES, kind)?.safeParse(value).success ?? true;
}

/** The requests of a `Connection` that are recorded. What a prompt or steering says has an entry of its own. */
export const REQUESTS = [
  "prompt",
  "steer",
  "interrupt",
  "control",
  "setModel",
  "setMode",
  "contextUsage",
  "listModels",
  "reportsCost",
] as const;

export function requestOf(method: string, args: unknown[], mode: string): object {
  return {
    method,
    ...(!/^(prompt|steer)$/.test(method) && args.length > 0 && { args }),
    ...(method === "setMode" && { mode }),
  };
}
