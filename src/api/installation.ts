import { tmpdir } from "node:os";
import type { AgentInstallation } from "../core/inspection.ts";
import type { CommonOptions } from "../core/types.ts";
import type { Driver } from "../driver/contract.ts";
import { tooOld } from "../driver/kit/versions.ts";
import { buildEnvironment, type Environment, searchPathOf } from "../process/environment.ts";
import { findBinary } from "../process/find-binary.ts";
import { Supervisor } from "../process/supervisor.ts";
import { Tail } from "../process/tail.ts";
import { Secrets } from "../session/events/secrets.ts";
import { messageOf } from "../support/errors.ts";
import { inSeconds, settlesWithin } from "../support/waiting.ts";

const VERSION_TIMEOUT_MS = 30_000;

/** Looks for a driver's program. A driver for a protocol has none to look for. */
export async function findInstallation(
  { program, displayName, nestingVariables, isVariant }: Driver,
  options: Pick<CommonOptions, "env" | "inheritEnv"> & { versions?: boolean | undefined },
): Promise<Omit<AgentInstallation, "agent"> | undefined> {
  if (program === undefined || isVariant) return undefined;
  const env = buildEnvironment(options, nestingVariables);
  const path = findBinary(program.binary, searchPathOf(env));
  const probed = path !== undefined && options.versions !== false && (await askVersion(path, env));
  const { testedVersion, oldestVersion } = program;
  const problem = probed && "version" in probed ? tooOld({ displayName, program }, probed.version) : undefined;
  return {
    displayName,
    installed: path !== undefined,
    ...(path && { path }),
    ...probed,
    ...(problem && { problem }),
    testedVersion,
    oldestVersion,
    installCommand: `npm install -g ${program.package}`,
  };
}

async function askVersion(binary: string, env: Environment): Promise<{ version: string } | { problem: string }> {
  const supervisor = new Supervisor();
  const stdout = new Tail();
  const output = { push: (chunk: Buffer) => stdout.add(chunk.toString()), end: () => {} };
  try {
    // It runs outside the checkout, so that none of the checkout's settings load.
    const command = { binary, args: ["--version"], cwd: tmpdir(), env, output };
    await supervisor.start({ ...command, stopsAtEndOfInput: false, keepProcesses: false });
    if (!(await settlesWithin(supervisor.ended, VERSION_TIMEOUT_MS))) {
      return { problem: `It did not answer --version within ${inSeconds(VERSION_TIMEOUT_MS)}.` };
    }
    const version = /\d+\.\d+\.\d+(-[\w.]*\w)?/.exec(stdout.toString())?.[0];
    const lines = supervisor.stderr.toString().split("\n");
    const reason = new Secrets(env).mask(lines.find((line) => /^\s*\w*Error\b/.test(line)) ?? lines[0]);
    return version ? { version } : { problem: `It ${await supervisor.ended} and told no version. ${reason}`.trim() };
  } catch (error) {
    return { problem: `It could not be started: ${messageOf(error)}` };
  } finally {
    await supervisor.stop();
  }
}
