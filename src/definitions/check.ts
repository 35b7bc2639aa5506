import { basename, dirname, resolve } from "node:path";
import { ReinsError } from "../core/errors.ts";
import type { Schema, Tool } from "../core/types.ts";
import { readJsonFile } from "../files/read-json.ts";
import { invalidFile } from "../files/read-text.ts";
import { loadHookSettings } from "../hooks/settings.ts";
import { Policy } from "../policy/policy.ts";
import { MODES } from "../session/plan/check-options.ts";
import { isObject, type JsonObject, obj, objects, str, strings } from "../support/json.ts";
import { refuseFile } from "../support/problems.ts";
import { problemsWith } from "../support/schema.ts";
import { compileSchema } from "../tools/checker.ts";
import { serverProblems } from "../tools/mcp-servers.ts";
import { Toolbox } from "../tools/toolbox.ts";
import { type Definition, version2, version3 } from "./format.ts";

export const SUFFIX = ".agent.toml";

/** Checks a parsed file. Throws `invalid_file` with every problem in it. */
export function checkDefinition(content: JsonObject, path: string, agents: readonly string[]): Definition {
  const { format_version: version, name, output_schema: output } = content;
  if (version !== 2 && version !== 3) {
    const newer = typeof version === "number" && version > 3;
    throw invalidFile(
      path,
      `: format_version ${newer ? `${version} is newer than this reins. Update reins.` : "must be 2 or 3."}`,
    );
  }
  const ours = version3(agents);
  const problems = problemsWith(version === 2 ? version2 : ours, content);
  const tooNew = Object.keys(content).filter((key) => version === 2 && key in ours.shape && !(key in version2.shape));
  if (tooNew.length > 0) problems.push(`${tooNew.join(", ")}: needs format_version = 3.`);
  const stem = basename(path).slice(0, -SUFFIX.length);
  if (typeof name === "string" && name.normalize() !== stem.normalize())
    problems.push(`name: must be "${stem}", as the file is named, and not "${name}".`);
  if (content.sandbox !== undefined && content.permissions !== undefined)
    problems.push("[sandbox] and [permissions] exclude each other. Keep one.");

  const schemaFile = str(output) ? resolve(dirname(path), `${output}`) : undefined;
  const schema = attempt(problems, "output_schema: ", () => (schemaFile ? readJsonFile(schemaFile) : output));
  const checker = schema === undefined || schema === "" ? undefined : compileSchema(schema as Schema);
  if (typeof checker === "string") problems.push(`output_schema: ${checker}`);
  if (isObject(content.hooks)) attempt(problems, "", () => loadHookSettings({ hooks: content.hooks }, "hooks"));
  problems.push(...ruleProblems(content), ...toolProblems(content, problems));
  for (const [key, server] of Object.entries(obj(obj(content.mcp).servers))) {
    // A URL that holds variables is checked once they are filled in.
    const known = str(obj(server).url)?.includes("${") ? { ...obj(server), url: "http://localhost" } : server;
    problems.push(...serverProblems(key, known, "mcp.servers"));
  }
  refuseFile(path, problems);
  return { ...content, output_schema: schema, schemaFile } as Definition;
}

/** Runs a check that throws its problems, and adds them to the list. */
function attempt<Value>(problems: string[], lead: string, check: () => Value): Value | undefined {
  try {
    return check();
  } catch (error) {
    if (!(error instanceof ReinsError)) throw error;
    problems.push(...error.problems.map(({ message }) => lead + message));
    return undefined;
  }
}

function ruleProblems({ permissions, sandbox }: JsonObject): string[] {
  const rules = (list: unknown): string[] => strings(list).filter(Boolean);
  const { mode, allow, deny, only } = obj(permissions);
  const policies = {
    permissions: { mode: MODES.find((one) => one === mode), allow: rules(allow), deny: rules(deny), only: rules(only) },
    "sandbox.tools": { only: rules(obj(sandbox).tools) },
  };
  return Object.entries(policies).flatMap(([key, policy]) =>
    new Policy(policy, {}, { cwd: "/", home: "/" }).problems.map((problem) => `${key}: ${problem}`),
  );
}

/** The problems of the tools whose shape is right. */
function toolProblems({ tools }: JsonObject, known: readonly string[]): string[] {
  const given = objects(tools).map(({ input_schema: input, name, server }) => ({
    name,
    server,
    input,
    description: "",
    run() {},
  }));
  const isKnown = (problem: string): boolean =>
    known.some((one) => one.startsWith(problem.slice(0, problem.indexOf("]") + 1)));
  return new Toolbox(given as Tool[], {}).problems
    .filter((problem) => !isKnown(problem))
    .map((problem) => problem.replace(".input:", ".input_schema:"));
}
