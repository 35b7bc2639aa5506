/** A piece of text in a prompt or a tool's result. */
export interface TextPart {
  /** Marks the part as text. */
  type: "text";
  /** The text. */
  text: string;
}

/** A PNG, JPEG, GIF or WebP image of up to 20 MB, given as a file or as bytes. */
export type ImagePart =
  | {
      /** Marks the part as an image. */
      type: "image";
      /** The path of the image file. */
      path: string;
    }
  | {
      /** Marks the part as an image. */
      type: "image";
      /** The image's bytes, or those bytes as a base64 string. */
      data: Uint8Array | string;
      /** Not needed, because reins detects the format from the bytes. */
      mimeType?: string | undefined;
    };

/** A prompt: a string, or a list of text and image parts. */
export type PromptInput = string | readonly (TextPart | ImagePart)[];
