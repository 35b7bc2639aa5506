import leven from "leven";
import { isObject, type JsonObject, obj } from "../support/json.ts";

const BY_NAME = /^(properties|patternProperties|dependentSchemas|definitions|\$defs)$/;
const NESTED = /^(items|prefixItems|additionalProperties|contains|allOf|anyOf|oneOf|not|if|then|else)$/;
const CONSTRAINTS =
  `type enum const required properties additionalProperties patternProperties items prefixItems contains minItems
  maxItems uniqueItems minLength maxLength pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
  minProperties maxProperties allOf anyOf oneOf $ref`.split(/\s+/);

const OTHERS =
  /^(\$\w+|title|description|default|examples|deprecated|readOnly|writeOnly|propertyNames|dependen\w+|unevaluated\w+|content[A-Z]\w+|m(in|ax)Contains|additionalItems)$/;

export function eachSubschema(schema: unknown, visit: (schema: JsonObject) => void): void {
  if (!isObject(schema)) return;
  visit(schema);
  for (const [key, value] of Object.entries(schema)) {
    const inner = BY_NAME.test(key) ? Object.values(obj(value)) : NESTED.test(key) ? [value].flat() : [];
    for (const one of inner) eachSubschema(one, visit);
  }
}

/** JSON Schema ignores what it does not know, so a misspelt constraint would let anything through. Throws for one. */
export function refuseSlips(schema: JsonObject): void {
  eachSubschema(schema, (one) => {
    for (const key of Object.keys(one).filter((other) => !CONSTRAINTS.includes(other))) {
      const meant = CONSTRAINTS.find((known) => leven(key.toLowerCase(), known.toLowerCase()) <= 1);
      if (meant !== undefined) throw new Error(`"${key}" is not a keyword. Write "${meant}"`);
    }
  });
}

/** Whether it has foreign keys and no constraint, as an example value has. */
export function saysNothing(schema: JsonObject): boolean {
  const keys = Object.keys(schema);
  const constrains = (key: string): boolean =>
    CONSTRAINTS.includes(key) || NESTED.test(key) || /^(\$\w+Ref|propertyNames|dependen|unevaluated)/.test(key);
  return !keys.some(constrains) && keys.some((key) => !BY_NAME.test(key) && !OTHERS.test(key));
}
