import { join, resolve } from "node:path";
import { followLinks } from "../files/links.ts";
import { Policy } from "../policy/policy.ts";
import { functionHooks } from "../hooks/functions.ts";
import type { Hook } from "../hooks/hook.ts";
import type { Plan } from "./plan/plan.ts";

export interface LoadedHooks {
  hooks: Hook[];
  warnings: string[];
  /** Stops what command hooks left running. */
  release(): Promise<void>;
}

/** Gathers the caller's functions and settings. Throws for settings that are not valid. */
export async function loadHooks({ options, driver, driverOptions, places }: Plan): Promise<LoadedHooks> {
  const hooks = functionHooks(options.hooks);
  const sources = [options.hookSettings ?? []].flat();
  if (sources.length === 0) return { hooks, warnings: [], release: async () => {} };

  const [{ loadHookSettings }, { settingsHook }, { HookCommands }] = await Promise.all([
    import("../hooks/settings.ts"),
    import("../hooks/handlers.ts"),
    import("../hooks/commands.ts"),
  ]);
  const commands = new HookCommands(options.keepProcesses ?? false);
  const context = {
    env: driverOptions.env,
    commands,
    nativeShapes: driver.hasHookFormatTools ?? false,
    // In doubt the hook runs, as it does for a rule that cannot be read.
    mayMatch: async (rule: string, call: Parameters<Policy["denial"]>[0]): Promise<boolean> => {
      const policy = new Policy({ deny: [rule] }, driver.tools, places);
      return policy.problems.length > 0 || (await policy.denial(call)) !== undefined;
    },
  };
  const folders = driverOptions.trustProject ? [places.cwd, places.home] : [places.home];
  const ownFiles = folders.flatMap((folder) => (driver.hookFiles ?? []).map((file) => followLinks(join(folder, file))));
  const warnings: string[] = [];
  for (const source of sources) {
    const loaded = loadHookSettings(source);
    hooks.push(...loaded.handlers.map((handler) => settingsHook(handler, context)));
    warnings.push(...loaded.warnings);
    if (typeof source === "string" && ownFiles.includes(followLinks(resolve(source)))) {
      warnings.push(
        `${driver.displayName} runs the hooks in ${source} itself, so each runs twice. Move them to a file of their own.`,
      );
    }
  }
  return { hooks, warnings, release: () => commands.stopAll() };
}
