import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer } from "vitest/node";
import { agentsBin, agentsFolder } from "./scripts/commands.mjs";
import { findProgram } from "./scripts/programs.mjs";

// The first match for each agent is then the pinned one, and for `node`, the version that they need.
const offline = { REINS_OFFLINE: "1" };
const withAgents = { ...offline, PATH: [join(agentsFolder, "quick"), agentsBin, process.env.PATH].join(delimiter) };
const REAL = ["test/conformance/**/*.test.ts", "test/**/*.real.test.ts"];
const LIVE = "test/live/**/*.test.ts";
const TEMPORAL = "test/temporal/**/*.test.ts";
const exclude = ["**/node_modules/**"];

/** The longest files must not start last. */
class LongestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) =>
      ["conformance/", "/temporal/", ".real.", ""].findIndex((part) => moduleId.includes(part));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // Many tests wait for an agent's timers, so the cores are kept busy by more workers than there are.
    maxWorkers: Math.min(8, availableParallelism() + 2),
    // No test mocks a module, so a worker loads the source only once.
    isolate: false,
    unstubEnvs: true,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: [...exclude, ...REAL, LIVE, TEMPORAL],
          env: offline,
          testTimeout: 60_000,
        },
      },
      {
        extends: true,
        test: { name: "real", include: REAL, exclude, env: withAgents, testTimeout: 240_000, hookTimeout: 120_000 },
      },
      ...(findProgram("temporal")
        ? [
            {
              extends: true,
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
