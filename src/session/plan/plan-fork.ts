import { sessionNotFound } from "../../driver/kit/failures.ts";
import { listPast, readPast } from "../../history/past.ts";
import { invalidOptions, named, say, unsupported } from "../../support/problems.ts";
import type { Plan } from "./plan.ts";

/** Finds the place in the stored session at which its copy must end, so that the copy keeps `kept` turns. */
export async function planFork({ driver, driverOptions, options, command }: Plan, kept: number): Promise<void> {
  if (options.replay !== undefined) return;
  const store = { ...driverOptions, command: () => command, profile: options.profile, signal: options.signal };
  const id = driverOptions.history?.id ?? (await listPast(driver, store, 1))[0]?.id;
  if (id === undefined) throw sessionNotFound(undefined, driverOptions.cwd);
  const { cuts } = await readPast(driver, store, id);
  if (kept > cuts.length) {
    const has = `the session ${id} has ${cuts.length === 1 ? "1 turn" : `${cuts.length} turns`}`;
    const cure = cuts.length === 0 ? "Start a new session." : `Give a number from 1 to ${cuts.length}.`;
    throw invalidOptions(say`${named("forkAt", "forkAt")}: cannot keep ${kept} turns, since ${has}. ${cure}`);
  }
  const cut = cuts[kept];
  if (cut === undefined && kept < cuts.length)
    throw unsupported(`${driver.displayName} has stored no place to fork at after turn ${kept}. Choose another turn.`);
  driverOptions.history = { id, fork: true, cut };
}
