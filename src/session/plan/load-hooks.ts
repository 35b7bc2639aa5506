import { join, resolve } from "node:path";
import { followLinks } from "../../files/links.ts";
import { functionHooks } from "../../hooks/functions.ts";
import type { Hook } from "../../hooks/hook.ts";
import { Policy } from "../../policy/policy.ts";
import type { Plan } from "./plan.ts";

export interface LoadedHooks {
  hooks: Hook[];
  warnings: string[];
  /** Stops what command hooks left running. */
  release(): Promise<void>;
}

/** Gathers the caller's functions and settings. Throws for settings that are not valid. */
export async function loadHooks({
  options,
  driver,
  driverOptions,
  places,
  policy,
  toolbox,
}: Plan): Promise<LoadedHooks> {
  const hooks = functionHooks(options.hooks);
  const sources = [options.hookSettings ?? []].flat();
  if (sources.length === 0) return { hooks, warnings: [], release: async () => {} };

  const { loadHookSettings } = await import("../../hooks/settings.ts");
  const { settingsHook } = await import("../../hooks/handlers.ts");
  const { HookCommands } = await import("../../hooks/commands.ts");
  const { namesSeenByHooks } = await import("../../hooks/matchers.ts");
  const { programsOf } = await import("../../hooks/programs.ts");
  const conditions = new Map<string, Policy>();
  const commands = new HookCommands(options.keepProcesses ?? false);
  const context = {
    env: driverOptions.env,
    commands,
    nativeShapes: driver.hasHookFormatTools ?? false,
    // In doubt the hook runs, as it does for a rule that cannot be read.
    mayMatch: async (rule: string, call: Parameters<Policy["denial"]>[0]): Promise<boolean> => {
      const asked = conditions.get(rule) ?? new Policy({ deny: [rule] }, driver.tools, driverOptions);
      conditions.set(rule, asked);
      // An edit may read its file, but is no call of a tool for reading.
      if (asked.problems.length === 0 && call.tool === "edit" && asked.deny.about(call).length === 0) return false;
      return asked.problems.length > 0 || (await asked.denial(call)) !== undefined;
    },
  };
  const folders = driverOptions.trustProject ? [places.cwd, places.home] : [places.home];
  const ownFiles = folders.flatMap((folder) => (driver.hookFiles ?? []).map((file) => followLinks(join(folder, file))));
  const warnings: string[] = [];
  const tools = [...namesSeenByHooks(driver.tools, context.nativeShapes), ...toolbox.offers.map(({ name }) => name)];
  for (const source of sources) {
    const loaded = loadHookSettings(source, undefined, tools);
    const named = typeof source === "string" ? [followLinks(resolve(source))] : [];
    for (const handler of loaded.handlers) {
      const { files, runsMore } = programsOf(handler, driverOptions);
      named.push(...files);
      // With the shell denied, the caller expects that nothing the agent writes will run.
      if (runsMore && policy.sandboxed)
        warnings.push(`${handler.label} runs outside the sandbox, and may run code that the agent has written.`);
      else if (runsMore && policy.deniesAll("bash") && policy.mode !== "read-only" && !policy.deniesAll("edit"))
        warnings.push(
          `${handler.label} runs code that its command does not name, so reins cannot protect that from the agent's edits. Deny the edits to what it runs.`,
        );
    }
    policy.protectedFiles.push(...new Set(named.filter((path) => !policy.protectedFiles.includes(path))));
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
