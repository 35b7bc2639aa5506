import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { SCRIPTED_MARK } from "../../src/driver/offline.ts";
import { startSession } from "../../src/index.ts";
import { scratch } from "./bench.ts";

export const ODD_AGENT = fileURLToPath(new URL("../fixtures/odd-agent.mjs", import.meta.url));
const BARE_PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;

/** An environment that passes the offline guard. The stand-in calls no model, so none listens at the address. */
export function oddEnv() {
  const url = "http://127.0.0.1:1/";
  return {
    PATH: BARE_PATH,
    HOME: scratch({ [SCRIPTED_MARK]: url, ".codex/config.toml": url }),
    ANTHROPIC_BASE_URL: url,
  };
}

/** Options for the stand-in agent, for faults that no real one shows on demand. */
export function oddOptions(more = {}) {
  const cwd = more.cwd ?? scratch();
  return {
    agent: "claude",
    binary: ODD_AGENT,
    cwd,
    inheritEnv: false,
    ...more,
    env: { ...oddEnv(), ...more.env },
  };
}

export async function oddSession(more) {
  const session = await startSession(oddOptions(more));
  onTestFinished(() => session.close());
  return session;
}
