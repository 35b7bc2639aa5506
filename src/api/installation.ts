import { tmpdir } from "node:os";
import type { Driver } from "../driver/driver.ts";
import { messageOf } from "../core/errors.ts";
import type { CommonOptions } from "../core/options.ts";
import { inSeconds, settlesWithin } from "../support/waiting.ts";
import { buildEnvironment, type Environment, searchPathOf } from "../process/environment.ts";
import { findBinary } from "../process/find-binary.ts";
import { Supervisor } from "../process/supervisor.ts";
import { Tail } from "../process/tail.ts";
import { Secrets } from "../session/secrets.ts";

const VERSION_TIMEOUT_MS = 30_000;

interface Installation {
  displayName: string;
  installed: boolean;
  path?: string;
  version?: string;
  testedVersion: string;
  problem?: string;
  installCommand: string;
}

/** Looks for a driver's program. A driver for a protocol has none to look for. */
export async function findInstallation(
  { program, displayName, nestingVariables, isVariant }: Driver,
  options: Pick<CommonOptions, "env" | "inheritEnv"> & { versions?: boolean | undefined },
): Promise<Installation | undefined> {
  if (program === undefined || isVariant) return undefined;
  const env = buildEnvironment(options, nestingVariables);
  const path = findBinary(program.binary, searchPathOf(env));
  const probed = path !== undefined && options.versions !== false && (await askVersion(path, env));
  const { testedVersion } = program;
  return {
    displayName,
    installed: path !== undefined,
    ...(path && { path }),
    ...probed,
    testedVersion,
    installCommand: `npm install -g ${program.package}`,
  };
}

async function askVersion(binary: string, env: Environment): Promise<{ version: string } | { problem: string }> {
  const supervisor = new Supervisor();
  const stdout = new Tail();
  const output = { push: (chunk: Buffer) => stdout.add(chunk.toString()), end: () => {} };
  try {
    // It runs outside the checkout, so that none of the checkout's settings load.
    await supervisor.start({
      binary,
      args: ["--version"],
      cwd: tmpdir(),
      env,
      output,
      stopsAtEndOfInput: false,
      keepProcesses: false,
    });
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
