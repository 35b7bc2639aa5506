// Writes the JSON Schema of version 3 definitions, for editors, from the schema that checks them.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { toJSONSchema } from "zod";
import { version3 } from "../dist/definitions/format.js";
import { agentNames } from "../dist/index.js";
import { root } from "./commands.mjs";

export const schemaPath = join(root, "schemas", "agent.schema.json");
export const schema = {
  ...toJSONSchema(version3(agentNames), { target: "draft-7" }),
  title: "A reins agent definition",
};

if (process.argv[1] === fileURLToPath(import.meta.url))
  writeFileSync(schemaPath, `${JSON.stringify(schema, undefined, 2)}\n`);
