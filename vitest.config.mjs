import { availableParallelism } from "node:os";
import { delimiter } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { agentsBin } from "./scripts/commands.mjs";
import { findTemporal } from "./scripts/temporal.mjs";

// The first match for each agent is then the pinned one, and for `node`, the version that they need.
const offline = { REINS_OFFLINE: "1" };
const withAgents = { ...offline, PATH: agentsBin + delimiter + process.env.PATH };
const REAL = ["test/conformance/**/*.test.ts", "test/**/*.real.test.ts"];
const LIVE = "test/live/**/*.test.ts";
const TEMPORAL = "test/temporal/**/*.test.ts";
const exclude = ["**/node_modules/**"];

/** OpenCode's suite takes about as long as all the others together, so it must not start last. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) =>
      ["conformance/opencode", "conformance/", ""].findIndex((part) => moduleId.includes(part));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // Many tests wait for an agent's timers, so the cores are kept busy by more workers than there are.
    maxWorkers: Math.min(8, availableParallelism() + 2),
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: [...exclude, ...REAL, LIVE, TEMPORAL],
          env: offline,
          testTimeout: 60_000,
        },
      },
      { test: { name: "real", include: REAL, exclude, env: withAgents, testTimeout: 240_000, hookTimeout: 120_000 } },
      ...(findTemporal()
        ? [
            {
              test: {
                name: "temporal",
                include: [TEMPORAL],
                env: withAgents,
                testTimeout: 240_000,
                hookTimeout: 120_000,
              },
            },
          ]
        : []),
      // It spends money, on the agents and accounts of whoever runs it.
      ...(process.env.REINS_LIVE === "1" ? [{ test: { name: "live", include: [LIVE], testTimeout: 300_000 } }] : []),
    ],
  },
});
