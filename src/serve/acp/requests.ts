import { fileURLToPath } from "node:url";
import * as z from "zod";
import { type ErrorCode, type ImagePart, ReinsError, type TextPart } from "../../index.ts";
import { compact } from "../../support/json.ts";
import { invalidOptions, refuse } from "../../support/problems.ts";
import { name, problemsWith } from "../../support/schema.ts";
import { RequestError } from "../../wire/pending.ts";
import { INTERNAL_ERROR, INVALID_PARAMS } from "../../wire/rpc.ts";
import type { Stdio } from "../kit/stdio.ts";

const pairs = z.array(z.object({ name: z.string(), value: z.string() })).optional();
const server = z.object({
  name: z.string(),
  type: z.string().optional(),
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
  env: pairs,
  url: z.string().optional(),
  headers: pairs,
});
const block = z.discriminatedUnion(
  "type",
  [
    z.object({ type: z.literal("text"), text: z.string() }),
    z.object({ type: z.literal("image"), data: z.string() }),
    z.object({ type: z.literal("resource_link"), uri: z.string() }),
    z.object({
      type: z.literal("resource"),
      resource: z.object({
        uri: z.string(),
        text: z.string().optional(),
        blob: z.string().optional(),
        mimeType: z.string().nullish(),
      }),
    }),
  ],
  "must be text, image, resource or resource_link.",
);
const opening = z.object({
  cwd: name,
  mcpServers: z.array(server).nullish(),
  additionalDirectories: z.array(z.unknown()).max(0, "is not supported. Start the server with --add-dir.").nullish(),
  systemPrompt: z.null("is not supported. Start the server with --append-system-prompt.").optional(),
});
const ofSession = z.object({ sessionId: name });

export type ClientServer = z.infer<typeof server>;
export type Opening = z.infer<typeof opening>;

/** The parameters that are read. The protocol grows, so other fields are let through. */
export const PARAMS = {
  initialize: z.object({ protocolVersion: z.number(), clientCapabilities: z.unknown().optional() }),
  opening,
  reopening: opening.extend(ofSession.shape),
  list: z.object({ cwd: name.nullish(), cursor: z.null("is not one that this server gave.").optional() }),
  ofSession,
  prompt: ofSession.extend({ prompt: z.array(block) }),
  mode: ofSession.extend({ modeId: name }),
  setting: ofSession.extend({ configId: name, value: name }),
};

export function parse<Schema extends z.ZodType>(schema: Schema, params: unknown): z.infer<Schema> {
  refuse(problemsWith(schema, params));
  return schema.parse(params);
}

/** A file's address as the path that an agent's tools take. */
function placeOf(uri: string): string {
  try {
    return fileURLToPath(uri) + new URL(uri).hash;
  } catch {
    return uri;
  }
}

/** A mention of a file is a part of its sentence. The files that the editor attached follow the text. */
export function promptParts(blocks: readonly z.infer<typeof block>[]): (TextPart | ImagePart)[] {
  const parts: (TextPart | ImagePart)[] = [];
  const attached: (TextPart | ImagePart)[] = [];
  let wasMention = false;
  const write = (text: string, isMention: boolean): void => {
    const last = parts.at(-1);
    if (last?.type !== "text" || !(isMention || wasMention)) parts.push({ type: "text", text });
    else last.text += /\s$/.test(last.text) || /^\s/.test(text) ? text : ` ${text}`;
    wasMention = isMention;
  };
  for (const one of blocks) {
    if (one.type === "text") write(one.text, false);
    else if (one.type === "image") parts.push({ type: "image", data: one.data });
    else if (one.type === "resource_link") write(placeOf(one.uri), true);
    else {
      const { uri, text, blob, mimeType } = one.resource;
      write(placeOf(uri), true);
      if (text !== undefined) attached.push({ type: "text", text: `${placeOf(uri)}:\n${fenced(text)}` });
      else if (blob !== undefined && mimeType?.startsWith("image/")) attached.push({ type: "image", data: blob });
      else throw invalidOptions(`prompt: ${uri} is neither text nor an image. Send a resource_link to it.`);
    }
  }
  return [...parts, ...attached];
}

/** Text as a Markdown code block that nothing in it can close. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${text}${text.endsWith("\n") ? "" : "\n"}${fence}`;
}

const CODES: Partial<Record<ErrorCode, number>> = {
  auth: -32000,
  session_not_found: -32002,
  aborted: -32800,
  invalid_options: INVALID_PARAMS,
  unsupported: INVALID_PARAMS,
};

/** The protocol has few codes, so that of reins goes along in `data`. */
export function asRequestError(error: unknown, reword: Stdio["reword"]): unknown {
  if (!(error instanceof ReinsError)) return error;
  const { code, retryable, retryAt } = error;
  const data = compact({ code, retryable, retryAt: retryAt?.toISOString() });
  return new RequestError(reword(error), CODES[code] ?? INTERNAL_ERROR, data);
}
