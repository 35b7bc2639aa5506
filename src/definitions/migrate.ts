import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { stringify } from "smol-toml";
import { readJsonFile } from "../files/read-json.ts";
import { invalidFile, readText } from "../files/read-text.ts";
import { compact, isObject, type JsonObject, obj, str } from "../support/json.ts";
import { DEFAULT_TOOL_SERVER } from "../tools/toolbox.ts";
import { checkDefinition, SUFFIX } from "./check.ts";
import { endsIn, OLD_SUFFIX } from "./find.ts";

const STREAM = {
  verbose: true,
  include_partial_messages: true,
  include_hook_events: false,
  replay_user_messages: false,
  exclude_dynamic_prompt_sections: false,
};

const withoutNulls = (table: unknown): JsonObject =>
  Object.fromEntries(Object.entries(obj(table)).filter(([, value]) => value !== null));
const holdsNull = (value: unknown): boolean =>
  value === null || (typeof value === "object" && Object.values(value).some(holdsNull));

/** Writes a claudestream file of version 1 as version 2, beside it. The old file stays. */
export function migrate(path: string, agents: readonly string[]): { path: string; warnings: string[] } {
  if (!endsIn(path, OLD_SUFFIX)) throw invalidFile(path, ` needs no migration: only an ${OLD_SUFFIX} file does.`);
  const old = readJsonFile(path);
  const { format_version: version = 1, ...fields } = withoutNulls(old);
  if (!isObject(old) || version !== 1)
    throw invalidFile(path, " must hold an object whose format_version is 1, or absent.");
  const name = str(fields.name);
  if (!name || /[\\/\0]|^\./.test(name)) throw invalidFile(path, ": name: must be a text that can name a file.");

  const table = (key: string, defaults: JsonObject): unknown =>
    isObject(fields[key]) ? { ...defaults, ...withoutNulls(fields[key]) } : fields[key];
  const sandbox = table("sandbox", { skip_permissions: false });
  const warnings: string[] = [];
  for (const key of ["bare", "log_violations"]) {
    if (obj(sandbox)[key] === true) warnings.push(`${path}: sandbox.${key} has no counterpart, and is left out.`);
    if (isObject(sandbox)) delete sandbox[key];
  }
  const cap = Object.keys(withoutNulls(fields.budget)).find((key) => key.startsWith("max_"));
  if (cap !== undefined)
    throw invalidFile(
      path,
      `: budget.${cap} has no place in version 2. Remove it, migrate, and set a cap under format_version = 3.`,
    );
  const defaults = { server: DEFAULT_TOOL_SERVER, input_schema: { type: "object", properties: {} } };
  const content = compact({
    format_version: 2,
    ...fields,
    tools: Array.isArray(fields.tools)
      ? fields.tools.map((tool) => ({ ...defaults, ...withoutNulls(tool) }))
      : fields.tools,
    sandbox,
    budget: table("budget", {}),
    mcp: table("mcp", { config_files: [], strict: false }),
    stream: table("stream", STREAM),
  });
  if (holdsNull(content))
    throw invalidFile(path, ": a list or an input_schema holds null, which TOML cannot. Remove it.");

  const target = join(dirname(path), name + SUFFIX);
  checkDefinition(content, target, agents);
  const text = `${stringify(content).trimEnd()}\n`;
  if (!existsSync(target)) writeFileSync(target, text, { flag: "wx" });
  else if (readText(target) !== text) throw invalidFile(target, " exists already, and differs. Move it away first.");
  return { path: target, warnings };
}
