import { onTestFinished } from "vitest";
import { startSession } from "../../src/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { scratch } from "./bench.ts";

/** Makes options and sessions of the fake agent, in which everything is allowed and `env` is all but PATH. */
export function fakeSessions(env = {}) {
  const options = (steps, more = {}) => ({
    ...fakeAgent(steps).options,
    cwd: scratch(),
    inheritEnv: false,
    env: { PATH: process.env.PATH, ...env },
    permissions: { mode: "allow-all" },
    ...more,
  });
  async function start(steps, more) {
    const session = await startSession(options(steps, more));
    onTestFinished(() => session.close());
    return session;
  }
  return { options, start };
}
