import { homedir } from "node:os";
import type { Driver } from "../driver/driver.ts";
import { ReinsError } from "../core/errors.ts";
import type { CommonOptions } from "../core/options.ts";
import type { StoredPlace, StoredSettings } from "../driver/stored.ts";
import { agentEnvironment } from "../session/plan/command.ts";

export type PlaceOptions = Pick<CommonOptions, "configDir" | "env" | "inheritEnv">;

/** An agent's way of keeping settings, and the environment that says where. */
export async function storedBy(driver: Driver, options: PlaceOptions): Promise<[StoredSettings, StoredPlace]> {
  if (driver.stored === undefined)
    throw new ReinsError("unsupported", `reins does not know where the ${driver.displayName} keeps its settings.`);
  const env = agentEnvironment(driver, options);
  return [await driver.stored(), { env, home: env.HOME || homedir(), cwd: process.cwd() }];
}
