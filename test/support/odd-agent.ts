import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { startSession } from "../../src/index.ts";
import { scratch } from "./bench.ts";

export const ODD_AGENT = fileURLToPath(new URL("../fixtures/odd-agent.mjs", import.meta.url));
export const BARE_PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;

/** Options for the stand-in agent, for faults that no real one shows on demand. */
export function oddOptions(more = {}) {
  const cwd = more.cwd ?? scratch();
  return {
    agent: "claude",
    binary: ODD_AGENT,
    cwd,
    inheritEnv: false,
    ...more,
    env: { PATH: BARE_PATH, HOME: scratch(), ...more.env },
  };
}

export async function oddSession(more) {
  const session = await startSession(oddOptions(more));
  onTestFinished(() => session.close());
  return session;
}
