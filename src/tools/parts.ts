import * as z from "zod";
import type { ImagePart, TextPart } from "../core/types.ts";
import { readImage } from "../files/read-image.ts";
import type { Image } from "../support/image.ts";
import { name, strictObject } from "../support/schema.ts";

const image = strictObject({
  type: z.literal("image"),
  path: name.optional(),
  data: z.union([name, z.instanceof(Uint8Array)], { error: "must be bytes, or base64 text." }).optional(),
  mimeType: z.string().optional(),
}).refine((part) => "path" in part !== "data" in part, 'needs either "path" or "data".');

/** A list of text and image parts, as prompts and the results of tools have them. */
export const partsSchema: z.ZodType = z.array(
  z.discriminatedUnion("type", [strictObject({ type: z.literal("text"), text: z.string() }), image], {
    error: 'must be { type: "text", text } or { type: "image", path or data }.',
  }),
);

export function readParts(parts: readonly (TextPart | ImagePart)[]): (TextPart | Image)[] {
  return parts.map((part) => (part.type === "text" ? part : readImage(part)));
}
