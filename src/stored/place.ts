import { homedir } from "node:os";
import type { CommonOptions } from "../core/types.ts";
import type { Driver, StoredPlace, StoredSettings } from "../driver/contract.ts";
import { agentEnvironment } from "../session/plan/command.ts";
import { unsupported } from "../support/problems.ts";

export type PlaceOptions = Pick<CommonOptions, "configDir" | "env" | "inheritEnv">;

/** An agent's way of keeping settings, and the environment that says where. */
export async function storedBy(driver: Driver, options: PlaceOptions): Promise<[StoredSettings, StoredPlace]> {
  if (driver.stored === undefined)
    throw unsupported(`reins does not know where the ${driver.displayName} keeps its settings.`);
  const env = agentEnvironment(driver, options);
  return [await driver.stored(), { env, home: env.HOME || homedir(), cwd: process.cwd() }];
}
