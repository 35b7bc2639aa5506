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
