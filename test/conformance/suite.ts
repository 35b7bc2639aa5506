import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFailed, test } from "vitest";
import { agentsBin } from "../../scripts/commands.mjs";
import { findProgram } from "../../scripts/programs.mjs";
import { loadDriver } from "../../src/api/registry.ts";
import { realAgent } from "../support/bench.ts";
import { claimsOf } from "../support/claims.ts";
import { FULL } from "../support/matrix.ts";
import { budgets, budgetsInDepth } from "./scenarios/budgets.ts";
import { cassettes } from "./scenarios/cassettes.ts";
import { controls } from "./scenarios/controls.ts";
import { stored, threeTurns } from "./scenarios/conversations/stored.ts";
import { deniedFiles, deniedFilesInDepth } from "./scenarios/denied-files.ts";
import { failures, failuresInDepth } from "./scenarios/failures.ts";
import { gate, gateInDepth } from "./scenarios/gate.ts";
import { conversation, history } from "./scenarios/history.ts";
import { hooks } from "./scenarios/hooks.ts";
import { orphans, orphansInDepth } from "./scenarios/orphans.ts";
import { policy, policyInDepth } from "./scenarios/policy.ts";
import { prompts } from "./scenarios/prompts.ts";

import { asInstalled, longWait, realUse } from "./scenarios/real-use.ts";
import { confined, sandbox, sandboxInDepth, withoutSandbox } from "./scenarios/sandbox.ts";

import { crashing, stopping, stoppingInDepth } from "./scenarios/stopping.ts";
import { tools, withTools } from "./scenarios/tools.ts";
import { trueResults } from "./scenarios/true-results.ts";
import { progress, turns } from "./scenarios/turns.ts";
import { undo } from "./scenarios/undo.ts";
import { userRequests } from "./scenarios/user-requests.ts";
import { oneWriter, twoWriters } from "./scenarios/writers.ts";
import { asking, everyday } from "./sessions.ts";

/** Each group's scenarios, and what opens the session that they share. A scenario that ends its session comes last. */
const GROUPS = {
  turns: [turns, everyday],
  controls: [controls, everyday],
  stopping: [stopping, everyday],
  gate: [gate, everyday],
  prompts: [prompts, everyday],
  "true results": [trueResults, everyday],
  "one writer": [oneWriter, everyday],
  progress: [progress, everyday],
  failures: [failures, everyday],
  "user requests": [{ ...userRequests, ...crashing }, asking],
  history: [history, conversation],
  "stored sessions": [stored, threeTurns],
  tools: [tools, withTools],
  "real use": [realUse, asInstalled],
  "long wait": [longWait, asInstalled],

  sandbox: findProgram("bwrap") ? [sandbox, confined] : [withoutSandbox],

  orphans: [orphans],
  policy: [policy],
  "denied files": [deniedFiles],
  budgets: [budgets],
  cassettes: [cassettes],
};

/** What is written above the drivers, and what only repeats a scenario above in another setting. */
const IN_DEPTH = {
  "orphans in depth": [orphansInDepth],
  "stopping in depth": [stoppingInDepth],
  "failures in depth": [failuresInDepth],
  "gate in depth": [gateInDepth],
  "policy in depth": [policyInDepth],
  "denied files in depth": [deniedFilesInDepth],
  "budgets in depth": [budgetsInDepth],
  ...(findProgram("bwrap") && { "sandbox in depth": [sandboxInDepth] }),
  hooks: [hooks],
  undo: [undo],
  "two writers": [twoWriters],
};

/**
 * Runs the scenarios on one real CLI. A scenario never asks which agent it has. It gives `t.shows` the proof of a
 * capability and its refusal, and the last test checks that none was left out.
 * A scenario that names a second parameter gets its group's shared session.
 *
 * `particulars` holds what only this agent's own files and words can say:
 * - `inDepth`: `npm test` runs everything on this agent. `npm run test:full` does so on all.
 * - `permissiveProject`: project files that allow everything.
 * - `plantedProject(run)`: project files that try to run code in every way that the agent offers.
 *   `run(name)` gives the path of an executable that leaves a mark of that name.
 * - `trust(t)`: makes the user's own settings trust the project, where the agent has such a thing.
 * - `command(text)`: project files that define `/greet`, whose prompt is the text.
 * - `bare(prompt)`: the arguments with which the CLI by itself runs one prompt, and may run a command.
 * - `control`: a harmless request of its protocol, as `[method, params]`, or a function from the session to one, if it has a protocol.
 * - `nativeMode`: one of its own modes in which it does not edit unasked.
 * - `webCalls(url)`: its calls that fetch the URL or search, as script steps. `webTools`: all their names.
 * - `search`: `{ steps, options, inAllFolders }`: a plain search for "word" with its own tool, then those that show ignored files.
 * - `move(from, to, line)`: the step that moves a file that has this line, if an edit tool of its can.
 * - `dialog`: `{ kind, steps, options }` that make it show a dialog.
 * - `patient(options)`: the options with the agent's own retry settings in place of the scripted ones.
 * - `defaults(t)`: takes the scripted model's name out of its settings, and may return options that do so.
 * - `offeredTools(request)`: the names, as the gate sees them, of all tools in a request. Default: `request.tools`.
 * - `habits(t)`: the steps with which its model would `plan`, list `todos`, `search`, and run `sleep` in the `background`.
 *   `savedOutput` captures the path in the result of a long command, where it saves such output to a file.
 * - `takesTwoWriters`: it keeps the turns of two processes that have one session open.
 * - `hidesRetryAfter`: it tells in no form when an API's 429 said to try again.
 * - `hidesCutReplies`: it does not say that a reply with text was cut.
 * - `outrunsCapOnResume`: a resumed session may begin one more model call before the interrupt reaches it.
 */
export async function conformance(agent, particulars) {
  const { capabilities, program, scripted, tools: table } = await loadDriver(agent);
  const { able, shows, expectAllShown } = claimsOf(capabilities);
  const inDepth = FULL || particulars.inDepth === true;
  const facts = { able, shows, inDepth, models: (await scripted()).models, program, tools: table, particulars };

  let shared;
  async function unshare() {
    for (const cleanUp of shared?.cleanUps.reverse() ?? []) await cleanUp();
    shared = undefined;
  }
  async function share(open) {
    onTestFailed(unshare);
    if (shared?.open !== open) {
      await unshare();
      shared = { open, cleanUps: [] };
      const t = { ...(await realAgent(agent, undefined, (cleanUp) => shared.cleanUps.push(cleanUp))), ...facts };
      shared.given = [t, await open(t)];
    }
    return shared.given;
  }
  afterAll(unshare);

  beforeAll(() => {
    expect(existsSync(join(agentsBin, program.binary)), `${program.binary} is not installed: run npm test`).toBe(true);
  });

  // An agent that hides `Retry-After` has its long waits in the tests of its accounts.
  const leftOut = [
    particulars.takesTwoWriters ? oneWriter : twoWriters,
    particulars.hidesRetryAfter && !inDepth && longWait,
  ];
  for (const [group, [scenarios, open]] of Object.entries({ ...GROUPS, ...(inDepth && IN_DEPTH) })) {
    if (leftOut.includes(scenarios)) continue;
    describe(group, () => {
      for (const [title, scenario] of Object.entries(scenarios)) {
        test(title, async () => {
          await scenario(...(scenario.length === 2 ? await share(open) : [{ ...(await realAgent(agent)), ...facts }]));
        });
      }
    });
  }

  test("every capability was proved, and every gap refused", expectAllShown);
}
