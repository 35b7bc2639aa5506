import { homedir } from "node:os";
import * as z from "zod";
import { ReinsError } from "../../core/errors.ts";
import type { Budget, Capability, CommonOptions, Permissions, Problem } from "../../core/types.ts";
import { CAPABILITY_TITLES } from "../../driver/capabilities.ts";
import type { Driver, DriverOptions, Places } from "../../driver/contract.ts";
import { policyCaveats, unenforceable } from "../../policy/limits.ts";
import { Policy } from "../../policy/policy.ts";
import { withOwnNames } from "../../policy/rule.ts";
import type { Bounds } from "../../sandbox/bounds.ts";
import type { Recorder } from "../../snapshots/recorder.ts";
import { isObject, obj, strings } from "../../support/json.ts";
import type { Words } from "../../support/problems.ts";
import { problemsError, refuse, say } from "../../support/problems.ts";
import { realFolder } from "../../support/real-folder.ts";
import { mcpNameOf, Toolbox } from "../../tools/toolbox.ts";
import type { Prices } from "../budget/pricing.ts";
import { addedFolders, withFoldersNamed } from "./added-folders.ts";
import { sessionProblems, WARNINGS } from "./check-options.ts";
import { agentEnvironment, commandFor } from "./command.ts";

export const BEST_EFFORT: Problem = say`To go on without that guarantee, set {permissions.bestEffort}.`;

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
  /** Present with a sandbox. */
  bounds?: Bounds;
  /** Present with `snapshots`. */
  recorder?: Recorder;
  toolbox: Toolbox;
  /** The caps that the agent can keep. */
  caps: Pick<Budget, "maxCostUsd" | "maxTotalTokens">;
  prices: Prices;
  warnings: Words[];
}

/** The sentence that says what an agent lacks and why, or nothing if it has the capability. */
export function gap(driver: Driver, capability: Capability): string | undefined {
  const support = driver.capabilities[capability];
  if (support.supported) return undefined;
  return `Not supported on ${driver.displayName}: ${CAPABILITY_TITLES[capability].replace(/^./, (c) => c.toLowerCase())}. ${support.reason}`;
}

/** Whether the agent may act on `@files` and commands in a prompt. */
export function expands(driver: Driver, expand: boolean): boolean {
  return expand || !driver.capabilities.literalPrompts.supported;
}

export function assertCapable(driver: Driver, capability: Capability): void {
  const problem = gap(driver, capability);
  if (problem !== undefined) throw new ReinsError("unsupported", problem);
}

/** Reports options for an agent that does not exist, together with their other problems. */
export function refuseUnknownAgent(options: CommonOptions, problems: readonly Words[]): never {
  throw problemsError("invalid_options", [...problems, ...sessionProblems(options, z.unknown())]);
}

/** Checks the options against each other, the machine and the agent. Nothing has started when it throws. */
export function planSession(driver: Driver, options: AnyOptions, moreProblems: readonly Words[] = []): Plan {
  const problems = [...moreProblems, ...sessionProblems(options, driver.nativeSchema)];
  const cwd = realFolder(typeof options.cwd === "string" ? options.cwd : ".");
  if (cwd === undefined && problems.length === 0)
    problems.push(say`The current directory no longer exists. Give {cwd}.`);
  const env = agentEnvironment(driver, options);
  const places = { cwd: cwd ?? "/", home: typeof env.HOME === "string" ? env.HOME : homedir() };
  const addDirs = addedFolders(options.addDirs, places, problems);

  const native = obj(options.native);
  const nativeKeys = driver.nativePermissionKeys?.filter((key) => native[key] !== undefined) ?? [];
  const toolbox = new Toolbox(Array.isArray(options.tools) ? options.tools : [], driver.tools);
  const tools = { ...Object.fromEntries(toolbox.offers.map(({ name }) => [name, {}])), ...driver.tools };
  const permissions = wellFormed(options.permissions, toolbox);
  const mode = permissions.mode ?? (nativeKeys.length > 0 ? "native" : "ask");
  const policy = new Policy({ ...permissions, mode }, tools, { ...places, addDirs, env });
  policy.sandboxed = Boolean(options.sandbox);
  problems.push(...toolbox.problems, ...policy.problems.map((problem) => `permissions: ${problem}`));
  const launches = !driver.inProcess && options.replay === undefined;
  if (launches && (options.binary ?? driver.program) === undefined)
    problems.push(say`The agent "${options.agent}" needs {binary}: the program to start.`);
  refuse(problems);

  const warnings: Words[] = [
    ...(options[WARNINGS] ?? []),
    ...toolbox.warnings,
    ...policyCaveats(policy, tools, driver.displayName),
  ];
  for (const key of mode === "native" ? [] : nativeKeys) {
    const cure = "Use the mode native for that.";
    warnings.push(`Under the mode ${mode}, native.${key} allows nothing that the gate does not. ${cure}`);
  }
  const unsupported: Words[] = [];
  /** Keeps an option that the agent can honour. Otherwise its problem goes on a list. */
  const given = <Value>(value: Value | undefined, capability: Capability, list: Words[]): Value | undefined => {
    const problem = value === undefined ? undefined : gap(driver, capability);
    if (problem !== undefined) list.push(problem);
    return problem === undefined ? value : undefined;
  };
  const restrictions = permissions.bestEffort ? warnings : unsupported;
  restrictions.push(...[unenforceable(policy, driver.capabilities) ?? []].flat());
  const isTrusted = options.trustProject ?? (mode !== "read-only" && !options.sandbox);
  const distrust = given(isTrusted ? undefined : true, "untrustedProject", restrictions);
  const { maxCostUsd, maxTotalTokens } = options.budget ?? {};
  const caps = given((maxCostUsd ?? maxTotalTokens) && { maxCostUsd, maxTotalTokens }, "caps", restrictions);
  if (restrictions === unsupported && unsupported.length > 0) {
    unsupported.push(say`${unsupported.pop() ?? ""} ${BEST_EFFORT}`);
  }

  const id = given(options.resume, "resume", unsupported);
  const latest = given(options.continueLast || undefined, "continueLast", unsupported);
  const fork = given(options.fork || undefined, "fork", unsupported) ?? options.forkAt !== undefined;
  given(options.forkAt, "forkAt", unsupported);
  given(options.sandbox || undefined, "sandbox", unsupported);
  given(toolbox.offers[0], "tools", unsupported);
  given(options.mcpServers, "mcpServers", unsupported);
  given(options.record ?? options.replay, "cassettes", unsupported);
  given(options.onQuestion, "questions", warnings);
  given(options.onElicitation, "elicitations", warnings);
  const driverOptions: DriverOptions = {
    ...places,
    addDirs,
    env,
    givenEnv: options.env ?? {},
    args: options.args ?? [],
    model: given(options.model, "model", unsupported),
    effort: given(options.effort, "effort", warnings),
    thinking: given(options.thinking, "thinking", warnings),
    plans: given(options.plans || undefined, "plans", warnings),
    systemPrompt: given(options.systemPrompt, "systemPrompt", unsupported),
    appendSystemPrompt: withFoldersNamed(
      given(options.appendSystemPrompt, "appendSystemPrompt", unsupported),
      driver.capabilities.appendSystemPrompt.supported ? addDirs : [],
    ),
    history: id !== undefined || latest ? { id, fork } : undefined,
    trustProject: !distrust,
    attended: options.onPermission !== undefined,
    dialogKinds: given(options.dialogKinds, "dialogs", warnings) ?? [],
    tools: toolbox.offers.filter(({ name }) => !policy.deniesAll(name)),
    mcpServers: {},
    capped: Boolean(caps),
    native,
  };
  refuse(unsupported, "unsupported");
  const command = launches ? commandFor(driver, options, env) : [];
  return { driver, options, driverOptions, command, places, policy, toolbox, caps: caps || {}, prices: {}, warnings };
}

/** Makes the policy hold every call for hooks that guard them. Throws where the agent does not show every call. */
export function watchCalls({ driver, options, policy, warnings }: Plan): void {
  policy.watched = true;
  const problem = gap(driver, "gate");
  if (problem === undefined) return;
  const message = `Hooks that guard tool calls cannot be enforced. ${problem}`;
  if (!options.permissions?.bestEffort) throw new ReinsError("unsupported", say`${message} ${BEST_EFFORT}`);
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
  const denying = { deny: naming(list(deny)), only: naming(list(only)) };
  return { ...permissions, ...denying, allow: list(allow), writePaths: list(writePaths) };
}
