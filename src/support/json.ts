// Tolerant readers for what agents print: a field of the wrong type reads as missing.

export type JsonObject = Record<string, unknown>;

const EMPTY: JsonObject = Object.freeze({});

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function obj(value: unknown): JsonObject {
  return isObject(value) ? value : EMPTY;
}

export function str(value: unknown): string | undefined {
  return typeof value === "string" ? value : undefined;
}

export function num(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) ? value : undefined;
}

/** A field as a part of a name or a message. `String` and templates throw on some objects. */
export function label(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** Seconds since 1970 as a date, if they are one. */
export function dateAt(seconds: unknown): Date | undefined {
  const date = new Date((num(seconds) ?? Number.NaN) * 1000);
  return Number.isNaN(date.getTime()) ? undefined : date;
}

/** The objects in a list. */
export function objects(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

/** The strings in a list. */
export function strings(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

/** The text of content that is either a string or a list of `{ text }` blocks. */
export function textOf(content: unknown): string {
  const blocks = objects(content).flatMap((block) => str(block.text) ?? []);
  return str(content) ?? blocks.join("\n");
}

/** JSON for an agent. Half of a surrogate pair becomes U+FFFD, since some agents drop a frame that holds one. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, field) => (typeof field === "string" ? field.toWellFormed() : field));
}

/** The object that `text` holds, if it holds one. */
export function parseObject(text: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Looks a key that came from outside up in a table, without finding `constructor` and its kin. */
export function lookUp<Value>(table: Readonly<Record<string, Value>>, key: unknown): Value | undefined {
  return typeof key === "string" && Object.hasOwn(table, key) ? table[key] : undefined;
}

/** The same object without its `undefined` fields. */
export function compact<Value extends object>(value: Value): Value {
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as Value;
}
