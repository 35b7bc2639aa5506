// What a client may say. Nothing in it names a folder, a file, a program or a policy.
import * as z from "zod";
import type { ImagePart, TextPart } from "../../index.ts";
import { isObject, obj, parseObject, str } from "../../support/json.ts";
import { oneOf, problemsWith } from "../../support/schema.ts";
import { Refusal } from "./refusal.ts";

const MOST_PROBLEMS = 5;
const MOST_ITEMS = 1000;

const id = z.string().min(1, "cannot be empty.").max(256, "can have at most 256 characters.");
// The length is checked first, so that a long list of faults is not described one by one.
const listOf = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z.array(z.unknown()).max(MOST_ITEMS, `can have at most ${MOST_ITEMS} items.`).pipe(z.array(item));

const inputSchema = z.object({
  threadId: id,
  runId: id,
  messages: z.array(z.unknown()),
  resume: listOf(
    z.object({ interruptId: id, status: oneOf(["resolved", "cancelled"]), payload: z.unknown().optional() }),
  ).nullish(),
});

const partSchema = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({
      type: z.literal("image"),
      source: z.object({
        type: z.literal("data", 'must be "data". The server fetches no URL and opens no file for a client.'),
        value: z.string(),
      }),
    }),
  ],
  'must be "text" or "image".',
);
const userSchema = z.object({
  id,
  content: z.preprocess((text) => (typeof text === "string" ? [{ type: "text", text }] : text), listOf(partSchema)),
});

export type ResumeEntry = NonNullable<z.output<typeof inputSchema>["resume"]>[number];

export interface UserMessage {
  id: string;
  parts: (TextPart | ImagePart)[];
}

export interface RunInput {
  threadId: string;
  runId: string;
  /** The user's messages at the end of the list. The agent has its own record of what came before. */
  latest: UserMessage[];
  hasAnswers: boolean;
  resume: ResumeEntry[];
  /** What the client sent for the model, and the model will not see. */
  ignored: string[];
}

/** The value as the schema reads it, or a refusal that says where it is wrong. */
export function checked<Value>(schema: z.ZodType<Value>, value: unknown, at: (string | number)[] = []): Value {
  const read = schema.safeParse(value);
  if (read.success) return read.data;
  throw new Refusal("invalid_request", problemsWith(schema, value, at).slice(0, MOST_PROBLEMS).join(" "));
}

async function readBody(request: Request, maxBytes: number): Promise<string> {
  const tooLarge = (): Refusal =>
    new Refusal("body_too_large", `The body is larger than ${maxBytes} bytes. Only the newest message is needed.`);
  if (Number(request.headers.get("content-length")) > maxBytes) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
      size += chunk.length;
      if (size > maxBytes) break;
      chunks.push(chunk);
    }
    if (size <= maxBytes) return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    throw new Refusal("invalid_request", "The body was cut off or already read, or is not UTF-8.");
  }
  throw tooLarge();
}

function userMessage(message: unknown, index: number): UserMessage {
  const { id, content } = checked(userSchema, message, ["messages", index]);
  if (!content.some((part) => part.type === "text" && part.text.trim() !== ""))
    throw new Refusal("invalid_request", `messages[${index}] has no text. Say what the agent should do.`);
  return {
    id,
    parts: content.map((part) => (part.type === "text" ? part : { type: "image", data: part.source.value })),
  };
}

export async function readInput(request: Request, maxBytes: number): Promise<RunInput> {
  // No form on another site can send this type, so cookies are safe to use in `authorize`.
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? ""))
    throw new Refusal("not_json", "Send the header Content-Type: application/json.");
  const body = parseObject(await readBody(request, maxBytes));
  if (!isObject(body))
    throw new Refusal("invalid_request", "The body must be a JSON object with threadId, runId and messages.");
  const { threadId, runId, messages, resume } = checked(inputSchema, body);
  const roles = messages.map((message) => str(obj(message).role));
  const first = roles.findLastIndex((role) => role !== "user") + 1;
  if (messages.length - first > MOST_ITEMS)
    throw new Refusal("invalid_request", `messages can end with at most ${MOST_ITEMS} of the user's.`);
  const hasItems = (key: string): boolean => Array.isArray(body[key]) && body[key].length > 0;
  return {
    threadId,
    runId,
    latest: messages.slice(first).map((message, index) => userMessage(message, first + index)),
    hasAnswers: roles.includes("assistant"),
    resume: resume ?? [],
    ignored: [
      ...["tools", "context"].filter(hasItems),
      ...["system", "developer"].filter((role) => roles.includes(role)).map((role) => `${role} messages`),
    ],
  };
}
