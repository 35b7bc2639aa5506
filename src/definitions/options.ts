import { homedir } from "node:os";
import { resolve } from "node:path";
import * as z from "zod";
import type { Budget, CommonOptions, Fallback, Tool } from "../core/types.ts";
import { sessionProblems, WARNINGS } from "../session/plan/check-options.ts";
import type { AnyOptions } from "../session/plan/plan.ts";
import { compact } from "../support/json.ts";
import { refuse, say } from "../support/problems.ts";
import { callback, optionProblems } from "../support/schema.ts";
import { didYouMean } from "../support/suggest.ts";
import { fillTemplate, variablesIn } from "../support/template.ts";
import type { Definition } from "./format.ts";
import { combine, ownPermissions, sandboxOf } from "./permissions.ts";
import { partsNeedingTrust, serversOf, strictHooks } from "./servers.ts";

export interface Given extends CommonOptions {
  agent?: string | undefined;
  native?: unknown;
  variables?: Readonly<Record<string, string>> | undefined;
  handlers?: Readonly<Record<string, Tool["run"]>> | undefined;
}

export function variablesOf({ prompt_template = "", append_prompt_template = "" }: Definition): string[] {
  return variablesIn(`${prompt_template}\n${append_prompt_template}`);
}

/** Version 2 has no key for it, and is the format of a tool for one agent. */
export function agentOf({ agent, format_version }: Definition): string | undefined {
  return format_version === 2 ? "claude" : agent;
}

/** Whether two names are ways of running one program, which has the same models either way. */
function isSameProgram(a: string, b: string): boolean {
  return a.split("-")[0] === b.split("-")[0];
}

/** The options for a session of a definition, with the caller's laid over them. */
export function sessionOptions(
  definition: Definition,
  path: string,
  { variables = {}, handlers = {}, ...rest }: Given,
  ownFlags: (definition: Definition, agent: string, given: Given) => Pick<Given, "native" | "args"> | undefined,
): AnyOptions {
  const given = compact(rest);
  const { tools = [], prompt_template: system, append_prompt_template: appended } = definition;
  refuse([
    ...sessionProblems(given, z.unknown()),
    ...optionProblems(z.record(z.string(), z.string()), variables, ["variables"]),
    ...optionProblems(z.record(z.string(), callback), handlers, ["handlers"]),
  ]);
  const cwd = resolve(given.cwd ?? ".");
  const ownAgent = agentOf(definition);
  const { agent = ownAgent ?? "" } = given;
  // A pull request can edit the file, so it is trusted no more than the checkout is.
  const trusted = given.trustProject ?? (given.permissions?.mode !== "read-only" && !given.sandbox);
  const risks = trusted ? [] : partsNeedingTrust(definition, path, cwd);
  refuse([
    ...(agent === "" ? [say`${path} names no agent. Give {agent}.`] : []),
    ...mismatches("variables", variablesOf(definition), Object.keys(variables)),
    ...mismatches(
      "handlers",
      tools.map(({ name }) => name),
      Object.keys(handlers),
    ),
    ...risks.map(
      (part) => say`${path} has ${part}, which needs a trusted checkout. If it is yours, set {trustProject}.`,
    ),
  ]);

  const fitsModel = ownAgent === undefined || isSameProgram(ownAgent, agent);
  const ownTools = tools.map(({ name, server, description = "", input_schema: input }) => {
    return { name, server, description, input, run: handlers[name] as Tool["run"] };
  });
  const { sandbox, ignored } = sandboxOf(definition, given);
  const servers = serversOf(definition, path, given, cwd);
  const options: AnyOptions = compact({
    model: fitsModel ? definition.model : undefined,
    effort: definition.effort,
    snapshots: definition.snapshots,
    plans: definition.plans,
    fallback: definition.fallback as Fallback[] | undefined,
    waitForLimitMs: definition.wait_for_limit_seconds && definition.wait_for_limit_seconds * 1000,
    addDirs: given.sandbox ? undefined : definition.add_dirs,
    systemPrompt: system && fillTemplate(system, variables),
    output: definition.output_schema,
    ...given,
    agent,
    appendSystemPrompt:
      [appended && fillTemplate(appended, variables), given.appendSystemPrompt].filter(Boolean).join("\n\n") ||
      undefined,
    permissions: combine(ownPermissions(definition), given.permissions ?? {}, { cwd, home: homedir() }, trusted),
    sandbox,
    tools: [...ownTools, ...(given.tools ?? [])],
    mcpServers: servers.length > 0 ? servers : undefined,
    hookSettings: [definition.hooks ? { hooks: definition.hooks } : [], given.hookSettings ?? []].flat(),
    budget: budgetOf(definition, given.budget),
    ...ownFlags(definition, agent, given),
  });
  if (definition.mcp?.strict) options.hooks = strictHooks(options);
  const warnings = [
    definition.model !== undefined &&
      options.model === undefined &&
      `The definition's model, ${definition.model}, is for ${ownAgent}, so ${agent} uses its own default.`,
    ignored.length > 0 &&
      `A definition cannot widen its caller's sandbox, so these are not granted: ${ignored.join(", ")}.`,
  ].filter((one) => one !== false);
  if (warnings.length > 0) options[WARNINGS] = warnings;
  return options;
}

function mismatches(key: string, needed: readonly string[], given: readonly string[]): string[] {
  const missing = needed.filter((name) => !given.includes(name));
  return [
    ...missing.map((name) => `${key}: ${name} is needed, and was not given.`),
    ...given
      .filter((name) => !needed.includes(name))
      .map((name) => `${key}: the definition has no ${name}.${didYouMean(name, missing)}`),
  ];
}

/** Of two caps the lower holds. */
function budgetOf({ budget: own = {} }: Definition, given: Budget = {}): Budget {
  const lower = (a: number | undefined, b: number | undefined): number | undefined =>
    a && b ? Math.min(a, b) : (a ?? b);
  const thresholds = { costUsd: own.cost_thresholds, turns: own.turn_thresholds, tokens: own.token_thresholds };
  return {
    maxCostUsd: lower(own.max_cost_usd, given.maxCostUsd),
    maxTotalTokens: lower(own.max_total_tokens, given.maxTotalTokens),
    thresholds: { ...thresholds, ...compact(given.thresholds ?? {}) },
  };
}
