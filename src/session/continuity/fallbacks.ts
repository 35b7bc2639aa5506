import { resolve } from "node:path";
import { ReinsError } from "../../core/errors.ts";
import type { PermissionMode } from "../../core/types.ts";
import type { Driver } from "../../driver/contract.ts";
import { COMMON_TOOLS } from "../../driver/tool-table.ts";
import { namesTool, type Rule } from "../../policy/rule.ts";
import { compact } from "../../support/json.ts";
import { joined, named, problemsError, refuse, say, textIn, type Words } from "../../support/problems.ts";
import { OWN_OPTIONS, WARNINGS } from "../plan/check-options.ts";
import type { AnyOptions, Plan } from "../plan/plan.ts";
import { type Prepared, prepareAgent } from "../plan/prepare.ts";

/** What only the session's first agent is given. */
const FIRST_ONLY = "resume continueLast fork forkAt history fallback snapshots".split(" ");

const without = (options: AnyOptions, keys: readonly string[]): AnyOptions =>
  Object.fromEntries(Object.entries(options).filter(([key]) => !keys.includes(key))) as AnyOptions;

/**
 * The options of each agent of a session. The place 0 is its `agent`, and the entries of `fallback` follow. `order` puts
 * the places in another order, or leaves some out.
 */
export function lineUp(session: AnyOptions, order?: readonly number[]): AnyOptions[] {
  const shared = { ...without(session, FIRST_ONLY), [WARNINGS]: [] };
  const entries = (session.fallback ?? []).map((given) => {
    const entry = typeof given === "string" ? { agent: given } : compact(given);
    const env = "env" in entry ? { ...session.env, ...entry.env } : session.env;
    return { ...without(shared, OWN_OPTIONS), ...entry, env };
  });
  const all: AnyOptions[] = [shared, ...entries];
  const [first, ...rest] = order?.flatMap((place) => all[place] ?? []) ?? all;
  const opening = Object.fromEntries(Object.entries(session).filter(([key]) => FIRST_ONLY.includes(key)));
  return [{ ...(first ?? shared), ...opening, [WARNINGS]: session[WARNINGS] ?? [] }, ...rest];
}

export function modeProblems(mode: PermissionMode): Words[] {
  const why = "The mode native leaves decisions to one agent's own settings, which a fallback would not share.";
  return mode === "native" ? [say`${why} Choose another {permissions.mode}, or leave out {fallback}.`] : [];
}

function matchesIn({ driver, toolbox }: Plan, rule: Rule): boolean {
  const names = [...COMMON_TOOLS, ...Object.keys(driver.tools), ...toolbox.offers.map(({ name }) => name)];
  return rule.kind !== undefined || rule.tool.startsWith("mcp__") || names.some((name) => namesTool(rule, name));
}

/** The deny rules that would mean nothing on one of the agents. */
function ruleProblems(plans: readonly Plan[]): Words[] {
  const matched = plans.flatMap((plan) => plan.policy.deny.rules.filter((rule) => matchesIn(plan, rule)));
  // A wildcard that fits no agent's own tool is about MCP tools, whose names are the same on all.
  const isShared = ({ text, tool }: Rule): boolean => tool.includes("*") && !matched.some((one) => one.text === text);
  const problems = plans.flatMap((plan) =>
    plan.policy.deny.rules
      .filter((rule) => !matchesIn(plan, rule) && !isShared(rule))
      .map(({ text }) => `The deny rule "${text}" matches no tool of ${plan.driver.displayName}`),
  );
  const cure = `Write it with a common name: ${COMMON_TOOLS.join(", ")}.`;
  return [...new Set(problems)].map((problem) => say`${problem}, so it would not hold with {fallback}. ${cure}`);
}

/** Checks every agent that may take over, before the first starts. Their warnings become the first one's. */
export async function prepareFallbacks(
  first: Prepared,
  reserves: readonly AnyOptions[],
  loadDriver: (agent: string) => Promise<Driver>,
): Promise<Prepared[]> {
  const { warnings } = first.plan;
  const fallbacks: Prepared[] = [];
  const known = new Set([...warnings, ...first.hooks.warnings].map(textIn));
  for (const own of reserves) {
    const about = (words: Words): Words => joined(named("fallback", "The fallback"), ` ${own.agent}: `, words);
    try {
      const prepared = await prepareAgent(await loadDriver(own.agent), own);
      const fresh = [...prepared.plan.warnings, ...prepared.hooks.warnings].filter((one) => !known.has(textIn(one)));
      for (const one of fresh) known.add(textIn(one));
      warnings.push(...fresh.map(about));
      fallbacks.push(prepared);
    } catch (error) {
      throw error instanceof ReinsError ? problemsError(error.code, error.problems.map(about)) : error;
    }
  }
  const plans = [first, ...fallbacks].map(({ plan }) => plan);
  const mode = plans.find(({ policy }) => policy.mode === "native")?.policy.mode ?? first.plan.policy.mode;
  refuse([...modeProblems(mode), ...ruleProblems(plans)], "unsupported");
  const cassettes = plans.flatMap((plan) => (plan.options.record === undefined ? [] : resolve(plan.options.record)));
  if (new Set(cassettes).size < cassettes.length)
    refuse([say`Two agents would write one cassette. Give each entry of {fallback} another "record".`]);
  // No agent's commands may read another's log-in.
  const hidden = new Set(plans.flatMap(({ bounds }) => bounds?.hidden ?? []));
  for (const { bounds } of plans) bounds?.hidden.splice(0, Number.POSITIVE_INFINITY, ...hidden);
  return fallbacks;
}
