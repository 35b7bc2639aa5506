import { readFileSync, statSync } from "node:fs";
import { ReinsError } from "../core/errors.ts";
import type { ImagePart } from "../core/types.ts";
import { messageOf } from "../support/errors.ts";
import type { Image } from "../support/image.ts";
import { invalidOptions } from "../support/problems.ts";

const MOST_BYTES = 20 * 2 ** 20;

/** The formats that every provider takes, by the first bytes in hexadecimal. */
const FORMATS = { png: /^89504e47/, jpeg: /^ffd8ff/, gif: /^47494638/, webp: /^52494646.{8}57454250/ };

/** Reads an image and checks it. Throws `invalid_file` for a path, and `invalid_options` for bytes. */
export function readImage(part: ImagePart): Image {
  const invalid = (problem: string, cause?: unknown): ReinsError =>
    "path" in part
      ? new ReinsError("invalid_file", `${part.path} ${problem}`, { cause })
      : invalidOptions(`The image's data ${problem}`);
  let bytes: Buffer | undefined;
  try {
    if ("path" in part) bytes = statSync(part.path).size > MOST_BYTES ? undefined : readFileSync(part.path);
    else if (typeof part.data !== "string") bytes = Buffer.from(part.data);
    else bytes = Buffer.from(part.data.replace(/^data:[^,]*,/, ""), "base64");
  } catch (error) {
    const missing = (error as NodeJS.ErrnoException).code === "ENOENT";
    throw invalid(missing ? "does not exist. Check the path." : `cannot be read: ${messageOf(error)}.`, error);
  }
  if (bytes === undefined || bytes.length > MOST_BYTES)
    throw invalid(`is larger than ${MOST_BYTES / 2 ** 20} MB. Scale it down.`);
  const start = bytes.toString("hex", 0, 12);
  const [format] = Object.entries(FORMATS).find(([, signature]) => signature.test(start)) ?? [];
  if (format === undefined) throw invalid("is not a PNG, JPEG, GIF or WebP image. Convert it to one of those.");
  return { type: "image", mimeType: `image/${format}`, data: bytes.toString("base64") };
}
