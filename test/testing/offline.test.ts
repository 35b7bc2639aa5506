import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startSession } from "../../src/index.ts";
import { goOffline, startScriptedModel } from "../../src/testing/index.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";

/** A program of each agent's name that leaves a mark if it is ever started. */
function trap() {
  const script = '#!/bin/sh\n: > "$0.started"\n';
  const folder = scratch({ claude: script, codex: script });
  return { folder, started: () => readdirSync(folder).length > 2 };
}

test("this suite runs under the guard, which bites by name and by path, until it is lifted", async () => {
  const { folder, started } = trap();
  const place = { permissions: { mode: "native" }, inheritEnv: false, env: { PATH: folder, HOME: scratch() } };
  const attempts = [{ agent: "claude" }, { agent: "acp", binary: join(folder, "codex") }];
  const codes = () =>
    Promise.all(attempts.map(async (one) => (await failureOf(startSession({ ...place, ...one }))).code));
  expect([await codes(), started()]).toEqual([["unsupported", "unsupported"], false]);
  for (const args of [["ask", "-a", "codex", "Hi."], ["health", "-a", "codex"], ["pty"], ["pty", "-p", "Hi."]])
    expect([(await reins(args, place).done).stderr, started()]).toEqual([
      expect.stringContaining("REINS_OFFLINE"),
      false,
    ]);

  vi.stubEnv("REINS_OFFLINE", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  expect([await codes(), started()]).toEqual([["start_failed", "start_failed"], true]);
  goOffline();
  expect(await codes()).toEqual(["unsupported", "unsupported"]);
});

test.each([
  ["claude", { agent: "codex" }, "config.toml does not point"],
  ["claude", { env: { ANTHROPIC_BASE_URL: undefined } }, "ANTHROPIC_BASE_URL does not point"],
  ["codex", { env: { CODEX_HOME: "/" } }, "CODEX_HOME"],
  ["codex", { env: { OPENAI_API_KEY: "other" } }, "OPENAI_API_KEY"],
])("the set-up for %s does not cover %j", async (agent, change, cause) => {
  const { folder, started } = trap();
  const model = await startScriptedModel();
  onTestFinished(model.close);
  const options = await model.options(agent);
  const error = await failureOf(
    startSession({ ...options, ...change, env: { ...options.env, PATH: folder, ...change.env } }),
  );
  expect([error.message, started()]).toEqual([expect.stringContaining(cause), false]);
});
