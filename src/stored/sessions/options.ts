import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as z from "zod";
import type { ListSessionsOptions } from "../../core/types.ts";
import type { Driver } from "../../driver/contract.ts";
import type { StoreOptions } from "../../driver/past/open.ts";
import { Secrets } from "../../session/events/secrets.ts";
import { sessionProblems } from "../../session/plan/check-options.ts";
import { agentEnvironment, commandFor } from "../../session/plan/command.ts";
import { obj } from "../../support/json.ts";
import { named, refuse, say, type Words } from "../../support/problems.ts";
import { callback, name, optionProblems } from "../../support/schema.ts";

const WHOLE = "must be a whole number above 0.";
const ownSchema = z.object({ cwd: name, limit: z.int(WHOLE).positive(WHOLE), onWarning: callback }).partial();

/** They would mean something else, or nothing, to each other agent. */
const OF_ONE_AGENT = ["configDir", "profile", "binary", "args", "commandPrefix"] as const;

/** Throws with every problem of the options. A session's other options are taken, so that one object serves both. */
export function checkOptions(options: ListSessionsOptions, driver: Driver | undefined, more: Words[] = []): void {
  // The directory of an old session may be gone.
  const { cwd, limit, onWarning, ...shared } = options;
  const problems = [...more, ...optionProblems(ownSchema, options), ...sessionProblems(shared, driver?.nativeSchema)];
  for (const key of driver === undefined ? OF_ONE_AGENT : [])
    if (obj(options)[key] !== undefined) problems.push(say`${named(key)} belongs to one agent. Name it in {agent}.`);
  if (driver !== undefined && !driver.inProcess && (options.binary ?? driver.program) === undefined)
    problems.push(say`The agent "${`${options.agent}`}" needs {binary}: the program to start.`);
  refuse(problems);
}

/** Agents store the real path of their directory. */
export function realPath(cwd = "."): string {
  try {
    return realpathSync(cwd);
  } catch {
    return resolve(cwd);
  }
}

/** How to reach a driver's store, and the values that must not leave it. */
export function storeFor(driver: Driver, options: ListSessionsOptions): { store: StoreOptions; secrets: Secrets } {
  const { args = [], signal, onWarning } = options;
  const env = agentEnvironment(driver, options);
  const secrets = new Secrets(env);
  const store = {
    cwd: realPath(options.cwd),
    home: env.HOME || homedir(),
    env,
    args,
    signal,
    profile: obj(options).profile as string | undefined,
    command: () => commandFor(driver, options, env),
    warn: (message: string) => onWarning?.(secrets.mask(message)),
  };
  return { store, secrets };
}
