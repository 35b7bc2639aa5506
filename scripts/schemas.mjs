// Writes the JSON Schemas of the stored formats, from the schemas that check them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { toJSONSchema } from "zod";
import { version3 } from "../dist/definitions/format.js";
import { EVENT_FIELDS, eventSchema, transcriptSchema } from "../dist/history/format.js";
import { agentNames } from "../dist/index.js";
import { root } from "./commands.mjs";

const target = "draft-7";
const plain = (schema) => ({ ...toJSONSchema(schema, { target }), $schema: undefined });

/** The reader picks an event's fields by its type in code, which JSON Schema says with conditions. */
function override({ zodSchema, jsonSchema }) {
  if (zodSchema !== eventSchema) return;
  jsonSchema.allOf = Object.entries(EVENT_FIELDS).map(([type, fields]) => ({
    anyOf: [{ properties: { type: { not: { const: type } } } }, plain(fields)],
  }));
}

const asFile = (name, title, schema) => ({
  path: join(root, "schemas", `${name}.schema.json`),
  schema: JSON.parse(JSON.stringify({ ...toJSONSchema(schema, { target, override }), title })),
});

export const definition = asFile("agent", "A reins agent definition", version3(agentNames));
export const transcript = asFile("transcript", "A reins transcript", transcriptSchema);

if (process.argv[1] === fileURLToPath(import.meta.url))
  for (const { path, schema } of [definition, transcript])
    writeFileSync(path, `${JSON.stringify(schema, undefined, 2)}\n`);
