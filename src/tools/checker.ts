import { createRequire } from "node:module";
import type { Ajv, ErrorObject, ValidateFunction } from "ajv";
import { messageOf } from "../core/errors.ts";
import { isObject, type JsonObject, str } from "../support/json.ts";
import type { Schema } from "../core/options/user-schema.ts";
import { refuseSlips } from "./keyword-slips.ts";

/** More would crowd the model's context and tell it nothing new. */
const MOST_PROBLEMS = 20;

export type Checked = { value: unknown } | { problems: string[] };

/** A caller's schema, ready for use. */
export interface Checker {
  /** What the model is shown. */
  readonly jsonSchema: JsonObject;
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

// Required, not imported, so that only those who give JSON Schema wait for it, and `send` can still refuse at once.
const require = createRequire(import.meta.url);

function compileAs(dialect: string, schema: JsonObject): ValidateFunction {
  const Dialect: typeof Ajv = require(`ajv/dist/${dialect}.js`);
  const ajv = new Dialect({ strict: false, allErrors: true, logger: false, ownProperties: true });
  require("ajv-formats")(ajv);
  if (ajv.validateSchema(schema) === true) return ajv.compile(schema);
  // One slip breaks each branch of the meta-schema's alternatives, and the first says it best.
  const firsts = (ajv.errors ?? []).filter(
    ({ instancePath }, at, all) => all.findIndex((other) => other.instancePath === instancePath) === at,
  );
  throw new Error(firsts.map(describe).join("; "));
}

function fromJsonSchema(given: JsonObject): Checker {
  // With $async, a validator returns a promise, which would pass for a yes.
  const { $schema, $async, ...jsonSchema }: JsonObject = JSON.parse(JSON.stringify(given, refuseStandard));
  refuseSlips(jsonSchema);
  const named = /(2020|2019)-\d\d|draft-0\d/.exec(str($schema) ?? "");
  // Without $schema, only a list of `items` tells the older drafts from the newest.
  const isOlder = named ? named[1] === undefined : /"items":\[/.test(JSON.stringify(jsonSchema));
  const validate = compileAs(isOlder ? "ajv" : (named?.[1] ?? "2020"), jsonSchema);
  return {
    jsonSchema,
    check: async (value) => (validate(value) ? { value } : failed((validate.errors ?? []).map(describe))),
  };
}

/** A bare table of fields, as some SDKs take it, would be a JSON Schema that allows anything. */
function refuseStandard(key: string, value: unknown): unknown {
  if (!("~standard" in Object(value))) return value;
  throw new Error(`"${key}" holds a schema of a library. Make the whole an object schema, as with z.object()`);
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.unevaluatedProperty ?? params.allowedValues ?? params.allowedValue;
  return `${instancePath || "The value"}: ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`;
}
