import * as z from "zod";
import type { PromptInput, SendOptions } from "../../core/types.ts";
import type { Image } from "../../support/image.ts";
import type { Words } from "../../support/problems.ts";
import { optionProblems, strictObject } from "../../support/schema.ts";
import { type Checker, compileSchema } from "../../tools/checker.ts";
import { partsSchema, readParts } from "../../tools/parts.ts";
import { duration, signal } from "../plan/check-options.ts";

const sendSchema = strictObject({
  signal,
  timeoutMs: duration,
  expand: z.boolean(),
  output: z.unknown(),
} satisfies Record<keyof SendOptions, z.ZodType>).partial();

const readerSchema = strictObject({ after: z.number().int().nonnegative("cannot be negative."), signal }).partial();

/** What is wrong with the options of `turn.events`. */
export function readerProblems(options: unknown): Words[] {
  return optionProblems(readerSchema, options);
}

/** A prompt and its options, checked and read. */
export interface TurnRequest {
  text: string;
  images: Image[];
  checker: Checker | undefined;
  options: SendOptions;
  /** A request with problems must not be sent. */
  problems: Words[];
}

export function textProblems(text: unknown): string[] {
  if (typeof text !== "string") return ["The prompt must be a string, or a list of text and image parts."];
  return text.trim() === "" ? ["The prompt is empty. Say what the agent should do."] : [];
}

/** Throws only for an image that cannot be used. */
export function readRequest(prompt: PromptInput, options: SendOptions): TurnRequest {
  const problems: Words[] = optionProblems(sendSchema, options);
  const malformed = Array.isArray(prompt) ? optionProblems(partsSchema, prompt, ["prompt"]) : textProblems(prompt);
  const parts =
    malformed.length > 0 ? [] : readParts(typeof prompt === "string" ? [{ type: "text", text: prompt }] : prompt);
  const images = parts.filter((part) => part.type === "image");
  const texts = parts.flatMap((part) => (part.type === "text" ? part.text : []));
  problems.push(...(malformed.length > 0 ? malformed : textProblems(texts.join(""))));
  // Most agents take the images apart from the text, so marks keep their places in it.
  const marked = parts.map((part) => (part.type === "text" ? part.text : `[Image ${images.indexOf(part) + 1}]`));
  const text = (images.length > 1 && texts.length > 1 ? marked : texts).join("\n\n");

  const checker = options?.output === undefined ? undefined : compileSchema(options.output);
  if (typeof checker === "string") problems.push(`output: ${checker}`);
  return { text, images, checker: typeof checker === "object" ? checker : undefined, options, problems };
}
