import { Recorder } from "../../snapshots/recorder.ts";
import { say } from "../../support/problems.ts";
import type { Plan } from "./plan.ts";

/** Completes a plan with what records its turns. Throws for a folder that cannot be recorded. */
export function planSnapshots(plan: Plan): void {
  const { policy, places, options, driverOptions, warnings } = plan;
  const denied = policy.deny.rules.flatMap(({ kind, pattern }) =>
    kind === "read" && pattern !== undefined ? pattern : [],
  );
  const sandboxed = typeof options.sandbox === "object" ? (options.sandbox.denyRead ?? []) : [];
  // A bare name would match at any depth.
  const paths = sandboxed.map((path) => (/^[/~]/.test(path) ? path : `./${path}`));
  const rules = [...denied, ...paths].map((pattern) => `read(${pattern})`);
  plan.recorder = new Recorder(places.cwd, { rules, home: places.home, addDirs: [...driverOptions.addDirs] });
  if (driverOptions.addDirs.length > 0)
    warnings.push(say`{snapshots} records only {cwd}, so changes in {addDirs} cannot be undone.`);
}
