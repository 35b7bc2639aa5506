import { unsupported } from "../../support/problems.ts";
import type { Driver } from "../contract.ts";

/** Why this version of the agent is refused, if it is. A version that is unknown is left to the handshake. */
export function tooOld(
  { displayName, program }: Pick<Driver, "displayName" | "program">,
  version: string | undefined,
): string | undefined {
  const [release] = /^\d+(\.\d+)+/.exec(version ?? "") ?? [];
  if (program === undefined || !release || release.localeCompare(program.oldestVersion, "en", { numeric: true }) >= 0)
    return undefined;
  return `${displayName} ${version} is too old: the oldest version that works is ${program.oldestVersion}. Update it (npm install -g ${program.package}).`;
}

/** Throws `unsupported` for such a version. The session does so after `open`, and a driver may do so sooner. */
export function refuseIfOld(...given: Parameters<typeof tooOld>): void {
  const problem = tooOld(...given);
  if (problem !== undefined) throw unsupported(problem);
}
