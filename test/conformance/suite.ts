import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFailed, onTestFinished, test } from "vitest";
import { agentsBin } from "../../scripts/commands.mjs";
import { loadDriver } from "../../src/registry.ts";
import { listenOnLoopback } from "../../src/wire/loopback.ts";
import { realAgent } from "../support/bench.ts";
import { budgets } from "./scenarios/budgets.ts";
import { cassettes } from "./scenarios/cassettes.ts";
import { controls } from "./scenarios/controls.ts";
import { failures } from "./scenarios/failures.ts";
import { gate } from "./scenarios/gate.ts";
import { hooks } from "./scenarios/hooks.ts";
import { orphans } from "./scenarios/orphans.ts";
import { policy } from "./scenarios/policy.ts";
import { prompts } from "./scenarios/prompts.ts";
import { stopping } from "./scenarios/stopping.ts";
import { tools } from "./scenarios/tools.ts";
import { turns } from "./scenarios/turns.ts";
import { listeningSession, userRequests } from "./scenarios/user-requests.ts";

const GROUPS = {
  turns,
  controls,
  stopping,
  orphans,
  failures,
  gate,
  policy,
  hooks,
  "user requests": userRequests,
  tools,
  prompts,
  budgets,
  cassettes,
};
const OPENERS = { "user requests": listeningSession };
const PROBE_SERVER = fileURLToPath(new URL("../fixtures/probe-server.mjs", import.meta.url));

async function plainSession(t) {
  t.write({ ...t.particulars.command?.("prompt-of-the-command") });
  await t.particulars.trust?.(t);
  return t.start();
}

/** A web page on loopback that counts its visits. */
async function page(text) {
  let visits = 0;
  const server = await listenOnLoopback(async (_request, response) => {
    visits++;
    response.writeHead(200, { "content-type": "text/plain" }).end(text);
  });
  onTestFinished(server.close);
  return { url: server.url, visits: () => visits };
}

/**
 * Runs every scenario on one real CLI. A scenario never asks which agent it has: it asks `t.can(capability)`,
 * and must then show either the capability or its refusal. The last test checks that each one was asked about.
 * One that only takes turns names a second parameter, and gets a session that such scenarios share.
 *
 * `particulars` holds what only this agent's own files and words can say:
 * - `permissiveProject`: project files that allow everything.
 * - `plantedProject(run)`: project files that try to run code in every way that the agent offers.
 *   `run(name)` gives the path of an executable that leaves a mark of that name.
 * - `trust(t)`: makes the user's own settings trust the project, where the agent has such a thing.
 * - `command(text)`: project files that define `/greet`, whose prompt is the text.
 * - `control`: a harmless request of its protocol, as `[method, params]`, or a function from the session to one, if it has a protocol.
 * - `nativeMode`: one of its own modes in which it does not edit unasked.
 * - `webCalls(url)`: its calls that fetch the URL or search, as script steps. `webTools`: all their names.
 * - `userMcpServer(t, command, args)`: registers a stdio server called `probe` in the user's own settings.
 * - `dialog`: `{ kind, steps, options }` that make it show a dialog.
 * - `patient(options)`: the options with the agent's own retry settings in place of the scripted ones.
 * - `hidesCutReplies`: it does not say that a reply with text was cut.
 * - `outrunsCapOnResume`: a resumed session may begin one more model call before the interrupt reaches it.
 */
export async function conformance(agent, particulars) {
  const driver = await loadDriver(agent);
  const { capabilities, program } = driver;
  const proven = new Set();

  const { models } = await driver.scripted();
  // `able` asks without claiming to prove anything, for a scenario that only leans on a capability.
  const able = (capability) => capabilities[capability].supported;
  function equipped(bench) {
    const t = { ...bench, able, models, program, particulars, page, probeServer: PROBE_SERVER };
    t.addProbeServer = () => particulars.userMcpServer(t, process.execPath, [PROBE_SERVER]);
    return t;
  }

  /** By the function that opens each. Starting the agent is most of a scenario's time. */
  const shared = new Map();
  const cleanUps = [];
  async function unshare() {
    for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
    shared.clear();
  }
  async function share(open = plainSession) {
    onTestFailed(unshare);
    if (!shared.has(open)) {
      const t = equipped(await realAgent(agent, undefined, (cleanUp) => cleanUps.push(cleanUp)));
      shared.set(open, [t, await open(t)]);
    }
    return shared.get(open);
  }
  afterAll(unshare);

  beforeAll(() => {
    expect(existsSync(join(agentsBin, program.binary)), `${program.binary} is not installed: run npm test`).toBe(true);
  });

  for (const [group, scenarios] of Object.entries(GROUPS)) {
    describe(group, () => {
      for (const [title, scenario] of Object.entries(scenarios)) {
        test(title, async () => {
          const asked = [];
          const can = (capability) => {
            asked.push(capability);
            return capabilities[capability].supported;
          };
          const [t, session] = scenario.length === 2 ? await share(OPENERS[group]) : [equipped(await realAgent(agent))];
          await scenario({ ...t, can }, session);
          for (const capability of asked) proven.add(capability);
        });
      }
    });
  }

  test("every capability, and every gap, was shown by a scenario that passed", () => {
    expect([...proven].sort()).toEqual(Object.keys(capabilities).sort());
  });
}
