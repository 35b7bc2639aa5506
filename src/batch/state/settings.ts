// What the journal keeps of how a batch was asked for, so that a retry needs no options.

import type { BatchOptions } from "../../core/entries/batch.ts";
import { buildEnvironment } from "../../process/environment.ts";
import { Secrets } from "../../session/events/secrets.ts";
import { compact, type JsonObject, obj } from "../../support/json.ts";
import { CREDENTIAL, hasSecretShape, isSecretName } from "../../support/secret-shapes.ts";

/** A column called `key` more often holds a ticket's name than a secret. */
const SHORTEST_SECRET_FIELD = 12;

export type Settings =
  | {
      /** What relative paths start at. */
      directory: string;
      options: JsonObject;
      /** The path of the definition. */
      definition?: string | undefined;
    }
  | { withheld: "functions" | "secrets" };

/** Every value inside another, with the keys that lead to it. */
function* leavesOf(value: unknown, keys: string[] = []): Generator<[unknown, string[]]> {
  const isPlain =
    typeof value === "object" &&
    value !== null &&
    [Object.prototype, Array.prototype, null].includes(Object.getPrototypeOf(value));
  if (!isPlain || keys.length > 200) return yield [value, keys];
  for (const [key, inner] of Object.entries(value)) yield* leavesOf(inner, [...keys, key]);
}

function survivesJson(value: unknown, keys: string[]): boolean {
  // In `env`, it removes a variable.
  if (value === undefined) return keys.at(-2) !== "env";
  return value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}

/** Keeps the secrets of one batch out of its journal. */
export class Discretion {
  readonly #secrets: Secrets;

  constructor(options: BatchOptions) {
    this.#secrets = new Secrets(buildEnvironment({ env: options.env }));
    for (const entry of options.fallback ?? []) this.#secrets.addVariables(buildEnvironment(obj(entry)));
  }

  mask(text: string): string {
    return this.#secrets.mask(text).replace(CREDENTIAL, "[secret]");
  }

  holdsSecret(text: string): boolean {
    return this.#secrets.occurIn(text) || hasSecretShape(text);
  }

  /** A job's fields, unless one of them may be a secret. */
  fields(fields: ReadonlyMap<string, string>): Record<string, string> | undefined {
    for (const [name, value] of fields)
      if (this.holdsSecret(value) || (value.length >= SHORTEST_SECRET_FIELD && isSecretName(name))) return undefined;
    return Object.fromEntries(fields);
  }

  /** All of the options that a retry needs, or none. */
  settings(given: BatchOptions): Settings {
    const { signal, onProgress, onEvent, state, retryFailed, limit, definition, ...options } = given;
    for (const [value, keys] of leavesOf(options)) {
      if (!survivesJson(value, keys)) return { withheld: "functions" };
      if (typeof value === "string" && this.#isSecret(value, keys)) return { withheld: "secrets" };
    }
    return compact({ directory: process.cwd(), options: options as JsonObject, definition: definition?.path });
  }

  #isSecret(value: string, keys: string[]): boolean {
    // A flag, an assignment in a shell line, or a parameter of an address.
    const names = Array.from(value.matchAll(/^--?([\w-]+)|([\w-]+)=[^\s$"']/g), (found) => found[1] ?? found[2] ?? "");
    const isText = /prompt$/i.test(keys.at(-1) ?? "") || keys.includes("history") || keys.includes("output");
    if (isText || /^\$\{\w+\}$/.test(value)) return this.holdsSecret(value);
    return this.holdsSecret(value) || keys.at(-2) === "headers" || [keys.at(-1) ?? "", ...names].some(isSecretName);
  }
}
