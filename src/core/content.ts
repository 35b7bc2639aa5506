/** A piece of text in a prompt or a tool's result. */
export interface TextPart {
  type: "text";
  text: string;
}

/** A PNG, JPEG, GIF or WebP image of up to 20 MB: a file, or its bytes, which may be given as base64. */
export type ImagePart =
  | { type: "image"; path: string }
  | {
      type: "image";
      data: Uint8Array | string;
      /** Not needed: the bytes tell the format, and outrank this. */
      mimeType?: string | undefined;
    };

/** What `send` and `ask` take. */
export type PromptInput = string | readonly (TextPart | ImagePart)[];

/** An image that has been read and checked. It is also MCP's shape for one. */
export interface Image {
  type: "image";
  mimeType: string;
  /** Base64. */
  data: string;
}

export function dataUrl({ mimeType, data }: Image): string {
  return `data:${mimeType};base64,${data}`;
}
