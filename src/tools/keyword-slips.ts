import leven from "leven";
import { obj } from "../support/json.ts";

const BY_NAME = /^(properties|patternProperties|dependentSchemas|definitions|\$defs)$/;
const NESTED = /^(items|prefixItems|additionalProperties|contains|allOf|anyOf|oneOf|not|if|then|else)$/;
const CONSTRAINTS =
  `type enum const required properties additionalProperties patternProperties items prefixItems contains minItems
  maxItems uniqueItems minLength maxLength pattern format minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
  minProperties maxProperties allOf anyOf oneOf $ref`.split(/\s+/);

/** JSON Schema ignores what it does not know, so a misspelt constraint would let anything through. Throws for one. */
export function refuseSlips(schema: unknown): void {
  for (const [key, value] of Object.entries(obj(schema))) {
    const isSlipFor = (known: string): boolean => leven(key.toLowerCase(), known.toLowerCase()) <= 1;
    const meant = CONSTRAINTS.includes(key) ? undefined : CONSTRAINTS.find(isSlipFor);
    if (meant !== undefined) throw new Error(`"${key}" is not a keyword. Write "${meant}"`);
    if (BY_NAME.test(key)) Object.values(obj(value)).forEach(refuseSlips);
    if (NESTED.test(key)) [value].flat().forEach(refuseSlips);
  }
}
