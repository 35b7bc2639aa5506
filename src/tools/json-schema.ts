// Two libraries share the work. Hyperjump gives the verdict, since it passes the official test suite and Ajv does not.
// Ajv says what is wrong in words, and does so at once, so that `send` can refuse a bad schema before it returns.

import type { Ajv, ErrorObject, ValidateFunction } from "ajv";
import onDemand from "#on-demand";
import { compact, isObject, type JsonObject, obj, str } from "../support/json.ts";
import { eachSubschema, refuseSlips, saysNothing } from "./keywords.ts";

const DIALECTS = {
  ajv: "http://json-schema.org/draft-07/schema",
  2019: "https://json-schema.org/draft/2019-09/schema",
  2020: "https://json-schema.org/draft/2020-12/schema",
};

export interface CompiledSchema {
  jsonSchema: JsonObject;
  /** Each is the rest of a sentence about the schema. */
  warnings: string[];
  problemsOf(value: unknown): Promise<string[]>;
}

/** Throws with the cause if the schema cannot be used. */
export function compileJsonSchema(given: JsonObject): CompiledSchema {
  // With $async, a validator returns a promise, which would pass for a yes.
  const { $schema, $async, ...jsonSchema } = unwrapped(JSON.parse(JSON.stringify(given, refuseStandard)));
  refuseSlips(jsonSchema);
  const named = /(2020|2019)-\d\d|draft-0\d/.exec(str($schema) ?? "");
  // Without $schema, only a list of `items` tells the older drafts from the newest.
  const guess = /"items":\[/.test(JSON.stringify(jsonSchema)) ? "2019" : "2020";
  const dialect = (named ? (named[1] ?? "ajv") : guess) as keyof typeof DIALECTS;
  const Dialect = onDemand[dialect]();
  const options = { strict: false, allErrors: true, ownProperties: true, multipleOfPrecision: 6 };
  const ajv = new Dialect({ ...options, logger: false });
  onDemand.formats()(ajv);
  const explainer = explainerFor(ajv, jsonSchema);

  const warnings = saysNothing(jsonSchema)
    ? ['has no keyword of JSON Schema, so any value fits it. Describe the value with "type" and "properties".']
    : [];
  if ($schema !== undefined && !named && !/json-schema\.org/.test(`${$schema}`))
    warnings.push(`names a "$schema" that reins does not know, so it is read as ${DIALECTS[dialect]}.`);
  const isFormat = (format: string, value: unknown): boolean => ajv.validate({ format }, value);
  let judge: Promise<(value: unknown) => string[]> | undefined;
  return {
    jsonSchema,
    warnings,
    async problemsOf(value) {
      judge ??= import("./verdict.ts").then(({ compileVerdict }) =>
        compileVerdict(standardised(jsonSchema, dialect !== "ajv"), DIALECTS[dialect], isFormat),
      );
      const broken = (await judge)(value);
      try {
        return broken.length > 0 && explainer?.(value) === false ? (explainer.errors ?? []).map(describe) : broken;
      } catch {
        return broken; // Ajv recurses without end on some uses of $dynamicRef.
      }
    },
  };
}

/** Takes a schema out of the envelopes in which the vendors' APIs want it. */
function unwrapped(given: JsonObject): JsonObject {
  const { name, description, strict, type, ...rest } = given;
  const [key = "", ...others] = Object.keys(rest);
  const isEnvelope =
    others.length === 0 &&
    /^(schema|json_schema|format|input_schema|inputSchema|parameters|function)$/.test(key) &&
    /^(undefined|json_schema|function)$/.test(`${type}`);
  return isEnvelope && isObject(rest[key]) ? unwrapped(rest[key]) : given;
}

/** A bare table of fields, as some SDKs take it, would be a JSON Schema that allows anything. */
function refuseStandard(key: string, value: unknown): unknown {
  if (!("~standard" in Object(value))) return value;
  throw new Error(`"${key}" holds a schema of a library. Make the whole an object schema, as with z.object()`);
}

/** Nothing, for a valid schema that is beyond Ajv. */
function explainerFor(ajv: Ajv, schema: JsonObject): ValidateFunction | undefined {
  if (ajv.validateSchema(schema) !== true) {
    // One slip breaks each branch of the meta-schema's alternatives, and the first says it best.
    const firsts = (ajv.errors ?? []).filter(
      ({ instancePath }, at, all) => all.findIndex((other) => other.instancePath === instancePath) === at,
    );
    throw new Error(firsts.map(describe).join("; "));
  }
  try {
    return ajv.compile(schema);
  } catch (error) {
    if (error instanceof SyntaxError || "missingRef" in Object(error)) throw error;
    return undefined;
  }
}

/** Says in the draft's own keywords what people write in those of OpenAPI or of an older draft. */
function standardised(schema: JsonObject, isNewer: boolean): JsonObject {
  const copy = structuredClone(schema);
  eachSubschema(copy, (one) => {
    if (one.nullable === true && one.type !== undefined) one.type = [...new Set([one.type, "null"].flat())];
    // Draft-07 ignores what stands beside $ref. Hyperjump would heed an $id there, and lose the definitions.
    if (!isNewer && typeof one.$ref === "string" && Object.keys(one).length > 1) {
      const { $ref, definitions, $defs, $id } = one;
      for (const key of Object.keys(one)) delete one[key];
      Object.assign(one, compact({ allOf: [{ $ref }], definitions, $defs, $id: one === copy ? $id : undefined }));
    }
    for (const [key, needs] of Object.entries(isNewer ? obj(one.dependencies) : {})) {
      const keyword = Array.isArray(needs) ? "dependentRequired" : "dependentSchemas";
      one[keyword] = { [key]: needs, ...obj(one[keyword]) };
    }
  });
  return copy;
}

function describe({ instancePath, message, params }: ErrorObject): string {
  const detail = params.additionalProperty ?? params.unevaluatedProperty ?? params.allowedValues ?? params.allowedValue;
  return `${instancePath || "The value"}: ${message}${detail === undefined ? "" : ` (${JSON.stringify(detail)})`}`;
}
