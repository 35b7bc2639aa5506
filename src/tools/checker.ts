import type { Schema } from "../core/types.ts";
import { messageOf } from "../support/errors.ts";
import { isObject, type JsonObject } from "../support/json.ts";
import { compileJsonSchema } from "./json-schema.ts";

/** More would crowd the model's context and tell it nothing new. */
const MOST_PROBLEMS = 20;

export type Checked = { value: unknown } | { problems: string[] };

/** A caller's schema, ready for use. */
export interface Checker {
  /** What the model is shown. */
  readonly jsonSchema: JsonObject;
  /** Each is the rest of a sentence about the schema. */
  readonly warnings?: readonly string[];
  check(value: unknown): Promise<Checked>;
}

interface Standard {
  vendor: string;
  validate(value: unknown): StandardResult | Promise<StandardResult>;
  jsonSchema?: { input(options: { target: string }): JsonObject };
}

interface StandardResult {
  value?: unknown;
  issues?: readonly { message: string; path?: readonly (PropertyKey | { key: PropertyKey })[] }[];
}

/** Makes a checker, or returns the rest of a sentence that says what is wrong with the schema. */
export function compileSchema(schema: Schema): Checker | string {
  if (typeof schema === "string") return "must be a schema, not a path. Read the file with loadSchema().";
  if (!isObject(schema) && typeof schema !== "function") return "must be a Standard Schema or a JSON Schema object.";
  try {
    return "~standard" in schema ? fromStandard(schema["~standard"] as Standard) : fromJsonSchema(schema);
  } catch (error) {
    return `is not a usable schema: ${error instanceof RangeError ? "it is nested too deeply" : messageOf(error).replace(/\.$/, "")}.`;
  }
}

function failed(problems: string[]): Checked {
  const distinct = [...new Set(problems)];
  const more = distinct.length - MOST_PROBLEMS;
  return { problems: more > 0 ? [...distinct.slice(0, MOST_PROBLEMS), `and ${more} more`] : distinct };
}

function fromStandard(standard: Standard): Checker | string {
  if (standard.jsonSchema === undefined) {
    const cure =
      standard.vendor === "valibot"
        ? "Wrap it in toStandardJsonSchema() from @valibot/to-json-schema"
        : `Use a version of ${standard.vendor} that follows Standard JSON Schema (for zod: 4.2 or later, and not zod/mini), or give JSON Schema`;
    return `cannot be shown to the model, because it gives no JSON Schema. ${cure}.`;
  }
  const { $schema, ...jsonSchema } = standard.jsonSchema.input({ target: "draft-2020-12" });
  return {
    jsonSchema,
    async check(candidate) {
      try {
        const { value, issues } = await standard.validate(candidate);
        if (issues === undefined) return { value };
        return failed(
          Array.from(issues, ({ message, path = [] }) => {
            const pointer = Array.from(path, (step) => `/${String(typeof step === "object" ? step.key : step)}`);
            return `${pointer.join("") || "The value"}: ${message}`;
          }),
        );
      } catch (error) {
        return failed([`The value could not be checked: ${messageOf(error)}`]);
      }
    },
  };
}

function fromJsonSchema(given: JsonObject): Checker {
  const { problemsOf, ...compiled } = compileJsonSchema(given);
  return {
    ...compiled,
    async check(value) {
      const problems = await problemsOf(value).catch((error) => [
        `The value could not be checked: ${messageOf(error)}`,
      ]);
      return problems.length === 0 ? { value } : failed(problems);
    },
  };
}
