import { resolve } from "node:path";
import { ReinsError } from "../../core/errors.ts";
import type { CommonOptions } from "../../core/types.ts";
import type { Driver } from "../../driver/contract.ts";
import { buildEnvironment, type Environment, searchPathOf } from "../../process/environment.ts";
import { findBinary } from "../../process/find-binary.ts";
import { withNode } from "../../process/node-programs.ts";
import { obj } from "../../support/json.ts";
import type { Words } from "../../support/problems.ts";
import { say, unsupported } from "../../support/problems.ts";

/** The environment that an agent gets. */
export function agentEnvironment(
  driver: Driver,
  options: Pick<CommonOptions, "env" | "inheritEnv" | "configDir">,
): Environment {
  const env = withNode(buildEnvironment(options, driver.nestingVariables));
  if (typeof options.configDir !== "string") return env;
  if (driver.configVariables === undefined)
    throw unsupported(say`${driver.displayName} has no {configDir}. Set its own variable in {env}.`);
  return { ...env, ...driver.configVariables(resolve(options.configDir)) };
}

/** The executable to start, and its first arguments: the prefix, the profile's command, then the agent. */
export function commandFor(
  driver: Driver,
  { binary, profile, commandPrefix = [], native }: CommonOptions & { native?: unknown },
  env: Environment,
): [string, ...string[]] {
  if (profile !== undefined && driver.profileCommand === undefined)
    throw unsupported(say`${driver.displayName} has no profiles. Use {configDir} or {commandPrefix}.`);
  const [wrapper, ...words] = [
    ...commandPrefix,
    ...(profile === undefined ? [] : (driver.profileCommand?.(profile, obj(native)) ?? [])),
  ];
  const locate = (program: string, cure: Words): string => {
    const path = findBinary(program, searchPathOf(env));
    if (path !== undefined) return path;
    const problem = /[\\/]/.test(program)
      ? `"${program}" is not an executable file`
      : `Cannot find "${program}" on PATH`;
    throw new ReinsError("binary_not_found", say`${problem}. ${cure}`);
  };
  const install = driver.program ? `Install it (npm install -g ${driver.program.package})` : "Install it";
  const agent = locate(binary ?? driver.program?.binary ?? "", say`${install}, or set {binary} to its path.`);
  return wrapper === undefined ? [agent] : [locate(wrapper, "Install it, or give its path."), ...words, agent];
}
