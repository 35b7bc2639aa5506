// The caller's options, as each format keeps them in its first entry.
import { createHash } from "node:crypto";
import type { CommonOptions } from "../core/types.ts";
import type { Driver, DriverOptions } from "../driver/contract.ts";
import type { JsonObject } from "../support/json.ts";
import { machineOf } from "./privacy/placeholders.ts";
import { scrub } from "./privacy/scrub.ts";
import { asJson } from "./tape.ts";

/** The session that is recorded or replayed. */
export interface Subject {
  driver: Driver;
  driverOptions: DriverOptions;
  options: CommonOptions & { agent: string };
  policy: { mode: string };
}

/** A flag or a keyword. Any other text in `native` or `args` may be a secret, so only its digest is kept. */
const PLAIN = /^[a-z.-]{0,32}$/i;

export function startOfFormat1({ driverOptions, options }: Subject): JsonObject {
  const { model, effort, thinking, systemPrompt, history, trustProject, capped, tools, mcpServers } = driverOptions;
  // The driver's system prompt also has words of reins.
  const { appendSystemPrompt } = options;
  const sandbox = options.sandbox === true ? {} : options.sandbox || undefined;
  const addDirs = driverOptions.addDirs.length > 0 ? driverOptions.addDirs : undefined;
  const names = { tools: tools.map(({ name }) => name), mcpServers: Object.keys(mcpServers) };
  return asJson({
    model,
    effort,
    thinking,
    systemPrompt,
    appendSystemPrompt,
    history,
    trustProject,
    capped,
    sandbox,
    addDirs,
    ...names,
  });
}

export function startOf(subject: Subject): JsonObject {
  const { driverOptions, options, policy } = subject;
  const { native, args, dialogKinds } = driverOptions;
  const { allow = [], deny = [], only, writePaths } = options.permissions ?? {};
  const { maxCostUsd, maxTotalTokens } = options.budget ?? {};
  const [own] = scrub([{ kind: "start", value: asJson({ native, args }) }], machineOf(driverOptions));
  const digested = JSON.stringify(own?.value, (_, value: unknown) => {
    if (typeof value !== "string" || PLAIN.test(value)) return value;
    return `sha256:${createHash("sha256").update(value).digest("hex").slice(0, 12)}`;
  });
  return asJson({
    ...startOfFormat1(subject),
    // Where a fork ends is looked up in the agent's store, which a replay does not have.
    ...(options.forkAt && { history: { id: options.resume, fork: true, forkAt: options.forkAt } }),
    capped: undefined,
    plans: driverOptions.plans,
    permissions: { mode: policy.mode, allow, deny, only, writePaths },
    budget: { maxCostUsd, maxTotalTokens },
    tools: driverOptions.tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    dialogKinds,
    ...JSON.parse(digested),
  });
}
