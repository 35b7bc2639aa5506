// What private things look like, whoever they belong to.

/** The keys under which the conversation's own data lies. What is in there says nothing about the agent's set-up. */
export const PAYLOAD_KEY =
  /^(input|arguments|args|tool_input|toolArgs|rawInput|content|structuredContent|tool_use_result|inputSchema|nativeInput|detail|schema|payload|native)$/;

/** The keys whose text is a credential, or says whose account it is. */
export const PRIVATE_KEY =
  /(api_?key|(access|refresh|bearer|auth|oauth|id)_?token|secret|password|^token|^authorization|email|^organization|^login)$/i;

export const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** A pattern for a user's or machine's name. A short one could be a part of any word, so it must stand alone. */
export function namePattern(name: string): string {
  return name.length >= 7 ? escaped(name) : `(?<![A-Za-z\\d])${escaped(name)}(?![A-Za-z\\d_])`;
}

/** A pattern for a path. One such as `/tmp` is also the end or the start of others. */
export function pathPattern(path: string): string {
  return /^\/[^/]*$/.test(path) ? `(?:(?<![\\w.-])|(?<=\\\\n))${escaped(path)}(?![\\w.-])` : escaped(path);
}

/** One text in a JSON value, which can be changed in place. */
export interface Leaf {
  holder: Record<string, unknown>;
  key: string;
}

/** The texts in a run of JSON values, by their place in each. The pieces of a stream all have the same place. */
export function textsByPlace(values: readonly unknown[]): Map<string, Leaf[]> {
  const places = new Map<string, Leaf[]>();
  const visit = (value: unknown, at: string): void => {
    if (typeof value !== "object" || value === null) return;
    for (const [key, field] of Object.entries(value)) {
      const place = `${at}/${key}`;
      if (typeof field !== "string") visit(field, place);
      else (places.get(place) ?? places.set(place, []).get(place))?.push({ holder: value as Leaf["holder"], key });
    }
  };
  for (const value of values) visit(value, "");
  return places;
}
