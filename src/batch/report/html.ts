import { withEscapes } from "./control-characters.ts";

/** Markup that is safe as it is. */
export class Html {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

function written(value: unknown): string {
  if (value instanceof Html) return value.text;
  // Unlike `join`, adding strings copies none of them.
  if (Array.isArray(value)) return value.reduce((text: string, item) => text + written(item), "");
  if (value === undefined || value === null || value === false) return "";
  return withEscapes(String(value)).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A template in which every value is text, unless this made it. */
export function html(parts: TemplateStringsArray, ...values: unknown[]): Html {
  return new Html(parts.map((part, index) => part + written(values[index])).join(""));
}
