import { homedir } from "node:os";
import * as z from "zod";
import type { Budget } from "../../core/budget.ts";
import { CAPABILITY_TITLES, type Capability } from "../../core/capabilities.ts";
import type { Driver, DriverOptions } from "../../driver/driver.ts";
import { problemsError, ReinsError } from "../../core/errors.ts";
import { isObject, obj, strings } from "../../support/json.ts";
import { type CommonOptions, WARNINGS } from "../../core/options.ts";
import type { Permissions } from "../../core/permissions.ts";
import type { Places } from "../../driver/tool-table.ts";
import { policyCaveats, unenforceable } from "../../gate/limits.ts";
import { Policy } from "../../policy/policy.ts";
import { withOwnNames } from "../../policy/rule.ts";
import { mcpNameOf, Toolbox } from "../../tools/toolbox.ts";
import { realFolder, refuse, sessionProblems } from "./check-options.ts";
import { agentEnvironment, commandFor } from "./command.ts";
import type { Prices } from "../pricing.ts";

export const BEST_EFFORT = 'To go on without that guarantee, set "permissions.bestEffort".';

export type AnyOptions = CommonOptions & { agent: string; native?: unknown; [WARNINGS]?: string[] };

/** Everything that is settled before an agent starts. */
export interface Plan {
  driver: Driver;
  options: AnyOptions;
  driverOptions: DriverOptions;
  /** The executable, and the arguments that come before the driver's. Empty when no program is started. */
  command: readonly string[];
  places: Places;
  policy: Policy;
  toolbox: Toolbox;
  /** The caps that the agent can keep. */
  caps: Pick<Budget, "maxCostUsd" | "maxTotalTokens">;
  prices: Prices;
  warnings: string[];
}

/** The sentence that says what an agent lacks and why, or nothing if it has the capability. */
export function gap(driver: Driver, capability: Capability): string | undefined {
  const support = driver.capabilities[capability];
  if (support.supported) return undefined;
  return `Not supported on ${driver.displayName}: ${CAPABILITY_TITLES[capability].replace(/^./, (c) => c.toLowerCase())}. ${support.reason}`;
}

export function assertCapable(driver: Driver, capability: Capability): void {
  const problem = gap(driver, capability);
  if (problem !== undefined) throw new ReinsError("unsupported", problem);
}

/** Reports options for an agent that does not exist, together with their other problems. */
export function refuseUnknownAgent(options: CommonOptions, problems: readonly string[]): never {
  throw problemsError("invalid_options", [...problems, ...sessionProblems(options, z.unknown())]);
}

/** Checks the options against each other, the machine and the agent. Nothing has started when it throws. */
export function planSession(driver: Driver, options: AnyOptions, moreProblems: readonly string[] = []): Plan {
  const problems = [...moreProblems, ...sessionProblems(options, driver.nativeSchema)];
  const cwd = realFolder(typeof options.cwd === "string" ? options.cwd : ".");
  if (cwd === undefined && problems.length === 0) problems.push('The current directory no longer exists. Give "cwd".');
  const env = agentEnvironment(driver, options);
  const places = { cwd: cwd ?? "/", home: typeof env.HOME === "string" ? env.HOME : homedir() };

  const native = obj(options.native);
  const nativeKeys = driver.nativePermissionKeys?.filter((key) => native[key] !== undefined) ?? [];
  const toolbox = new Toolbox(Array.isArray(options.tools) ? options.tools : [], driver.tools);
  const tools = { ...Object.fromEntries(toolbox.offers.map(({ name }) => [name, {}])), ...driver.tools };
  const permissions = wellFormed(options.permissions, toolbox);
  const mode = permissions.mode ?? (nativeKeys.length > 0 ? "native" : "ask");
  const policy = new Policy({ ...permissions, mode }, tools, places);
  problems.push(...toolbox.problems, ...policy.problems.map((problem) => `permissions: ${problem}`));
  const launches = !driver.inProcess && options.replay === undefined;
  if (launches && (options.binary ?? driver.program) === undefined)
    problems.push(`The agent "${options.agent}" needs "binary": the program to start.`);
  refuse(problems);

  const warnings = [...(options[WARNINGS] ?? []), ...policyCaveats(policy, tools, driver.displayName)];
  if (mode !== "native") {
    warnings.push(
      ...nativeKeys.map(
        (key) =>
          `Under the mode ${mode}, native.${key} allows nothing that the gate does not. Use the mode native for that.`,
      ),
    );
  }
  const unsupported: string[] = [];
  /** Keeps an option that the agent can honour. Otherwise its problem goes on a list. */
  const given = <Value>(value: Value | undefined, capability: Capability, list: string[]): Value | undefined => {
    const problem = value === undefined ? undefined : gap(driver, capability);
    if (problem !== undefined) list.push(problem);
    return problem === undefined ? value : undefined;
  };
  const restrictions = permissions.bestEffort ? warnings : unsupported;
  restrictions.push(...[unenforceable(policy, driver.capabilities) ?? []].flat());
  const distrust = given(
    (options.trustProject ?? mode !== "read-only") ? undefined : true,
    "untrustedProject",
    restrictions,
  );
  const { maxCostUsd, maxTotalTokens } = options.budget ?? {};
  const caps = given((maxCostUsd ?? maxTotalTokens) && { maxCostUsd, maxTotalTokens }, "caps", restrictions);
  if (restrictions === unsupported && unsupported.length > 0) {
    unsupported.push(`${unsupported.pop()} ${BEST_EFFORT}`);
  }

  const id = given(options.resume, "resume", unsupported);
  const latest = given(options.continueLast || undefined, "continueLast", unsupported);
  const fork = given(options.fork || undefined, "fork", unsupported) ?? false;
  given(toolbox.offers[0], "tools", unsupported);
  given(options.mcpServers, "mcpServers", unsupported);
  given(options.record ?? options.replay, "cassettes", unsupported);
  given(options.onQuestion, "questions", warnings);
  given(options.onElicitation, "elicitations", warnings);
  const driverOptions: DriverOptions = {
    ...places,
    env,
    args: options.args ?? [],
    model: given(options.model, "model", unsupported),
    effort: given(options.effort, "effort", warnings),
    thinking: given(options.thinking, "thinking", warnings),
    systemPrompt: given(options.systemPrompt, "systemPrompt", unsupported),
    appendSystemPrompt: given(options.appendSystemPrompt, "appendSystemPrompt", unsupported),
    history: id !== undefined || latest ? { id, fork } : undefined,
    trustProject: !distrust,
    dialogKinds: given(options.dialogKinds, "dialogs", warnings) ?? [],
    tools: toolbox.offers.filter(({ name }) => !policy.deniesAll(name)),
    mcpServers: {},
    capped: Boolean(caps),
    native,
  };
  if (unsupported.length > 0) throw problemsError("unsupported", unsupported);
  return {
    driver,
    options,
    driverOptions,
    command: launches ? commandFor(driver, options, env) : [],
    places,
    policy,
    toolbox,
    caps: caps || {},
    prices: {},
    warnings,
  };
}

/** Makes the policy hold every call for hooks that guard them. Throws where the agent does not show every call. */
export function watchCalls({ driver, options, policy, warnings }: Plan): void {
  policy.watched = true;
  const problem = gap(driver, "gate");
  if (problem === undefined) return;
  const message = `Hooks that guard tool calls cannot be enforced. ${problem}`;
  if (!options.permissions?.bestEffort) throw new ReinsError("unsupported", `${message} ${BEST_EFFORT}`);
  warnings.push(message);
}

/** The parts of a policy that have the right type, so that bad rules are reported beside other problems. */
function wellFormed(permissions: Permissions | undefined, { offers }: Toolbox): Permissions {
  if (!isObject(permissions as unknown)) return {};
  const list = (rules: unknown): string[] | undefined =>
    rules === undefined ? undefined : strings(rules).filter((rule) => rule !== "" && !rule.includes("\0"));
  const { allow, deny, only, writePaths } = permissions ?? {};
  const mcpNames = new Map(offers.map((offer) => [offer.name, mcpNameOf(offer)]));
  const naming = (rules: string[] | undefined): string[] | undefined => rules && withOwnNames(rules, mcpNames);
  return {
    ...permissions,
    allow: list(allow),
    deny: naming(list(deny)),
    only: naming(list(only)),
    writePaths: list(writePaths),
  };
}
