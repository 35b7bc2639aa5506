import { isObject, type JsonObject, obj, strings } from "../../support/json.ts";

const KEYWORDS = new Set("type properties required additionalProperties items enum description title".split(" "));
const DEEPEST = 5;
/** Well inside the provider's limits on the number of properties and the length of names. */
const LONGEST_TEXT = 10_000;

/**
 * The schema, if the provider is sure to take it. Codex asks for strict decoding, which refuses the whole
 * request over an optional property, an open object, or anything but an object at the top.
 */
export function strictSchema(schema: JsonObject | undefined): JsonObject | undefined {
  const fits = schema?.type === "object" && JSON.stringify(schema).length <= LONGEST_TEXT && isStrict(schema, 1);
  return fits ? schema : undefined;
}

function isStrict(schema: unknown, depth: number): boolean {
  if (!isObject(schema) || depth > DEEPEST || typeof schema.type !== "string") return false;
  if (!Object.keys(schema).every((keyword) => KEYWORDS.has(keyword))) return false;
  if (schema.type === "array") return isStrict(schema.items, depth + 1);
  if (schema.type !== "object") return true;
  const fields = Object.entries(obj(schema.properties));
  const required = strings(schema.required);
  const isClosed = schema.additionalProperties === false && fields.length > 0 && required.length === fields.length;
  return isClosed && fields.every(([name, field]) => required.includes(name) && isStrict(field, depth + 1));
}
