// Copilot CLI with a made-up GitHub log-in.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { driver } from "../../src/agents/copilot/driver.ts";
import { answerEvent } from "../../src/agents/copilot/requests.ts";
import { failureOf, realAgent, writeFiles } from "../support/bench.ts";

const DONE = { text: "Done." };
const HOUR_MS = 3_600_000;

const cleanUps = [];
let t;
let session;
beforeAll(async () => {
  t = await realAgent("copilot", undefined, (cleanUp) => cleanUps.unshift(cleanUp), "subscription");
  session = await t.start({ model: undefined });
});
afterAll(async () => {
  for (const cleanUp of cleanUps) await cleanUp();
});

test("the plan's default model has a price, and every tool that it offers is in the table", async () => {
  const { result } = await t.turn(session, [DONE]);
  expect([result.model, result.usage.costUsd > 0, result.warnings]).toEqual(["claude-sonnet-5.5", true, []]);
  expect(t.lastRequest().tools).toContain("semantic_code_search");
  expect(t.lastRequest().tools.filter((name) => !(name in driver.tools))).toEqual([]);
});

test.each([
  ["a weekly limit", { limit: { window: "weekly", resetsInMs: 50.4 * HOUR_MS } }, 50.4 * HOUR_MS],
  ["a short limit", { limit: { resetsInMs: 1.3 * HOUR_MS } }, 1.3 * HOUR_MS],
  ["a wait that Copilot would sit out", { error: { status: 429, retryAfterMs: 90_000 } }, 90_000],
])("%s ends the turn with its time, and the session goes on", async (_what, step, waitMs) => {
  const before = Date.now();
  const { error } = await t.attempt(session, [step]);
  expect(error).toMatchObject({ code: "rate_limited", retryable: true });
  expect(error.retryAt - waitMs).toBeGreaterThan(before - 2000);
  expect(error.retryAt - waitMs).toBeLessThan(Date.now() + 2000);
  expect((await t.turn(session, [DONE])).result.model).toBe("claude-sonnet-5.5");
});

test("every event that its schema declares as a request is answered, by a method that it has", async () => {
  const cache = t.options().env.COPILOT_PKG_CACHE_HOME;
  const path = readdirSync(cache, { recursive: true }).find((name) =>
    name.endsWith(join(driver.program.testedVersion, "schemas", "session-events.schema.json")),
  );
  const { definitions } = JSON.parse(readFileSync(join(cache, path), "utf8"));
  const asking = Object.values(definitions)
    .filter(({ properties }) => definitions[properties?.data?.$ref?.split("/").at(-1)]?.properties?.requestId)
    .map(({ properties }) => properties.type.const)
    .filter((type) => /[._](requested|required|queued|execute)$/.test(type));
  // The conformance scenarios answer these. `command.execute` is for commands that a client has registered.
  const elsewhere = /^((permission|external_tool|elicitation|user_input|exit_plan_mode)\.requested|command\.execute)$/;
  const declined = asking.filter((type) => !elsewhere.test(type));
  expect(declined).toContain("sampling.requested");
  expect(declined.filter((type) => answerEvent(type, {}, {}) === undefined)).toEqual([]);
  for (const { method, fields } of declined.map((type) => answerEvent(type, {}, {})))
    expect(await session.control(method, { requestId: "none", ...(await fields) })).toEqual({ success: false });
});

test("under read-only, the model uses its own files and no others, and has no search to be denied", async () => {
  await session.setMode("read-only");
  await t.turn(session, [DONE]);
  expect(t.lastRequest().tools).not.toContain("semantic_code_search");
  const [, folder] = /Session folder: ([^\\]+)/.exec(t.lastRequest().raw);
  t.write({ "long.txt": "a line of the log\n".repeat(15_000) });
  writeFiles(t.home, { ".copilot/skills/own/notes.md": "notes\n" });
  writeFiles(dirname(folder), { "another/plan.md": "another session's\n" });
  const { of, result } = await t.turn(session, [
    { shell: "cat long.txt" },
    { reply: ({ toolResults }) => ({ shell: `tail -n 1 ${/Saved to: (\S+)/.exec(toolResults.at(-1))[1]}` }) },
    { write: { path: join(folder, "files/notes.md"), content: "x\n" } },
    { read: join(t.home, ".copilot/skills/own/notes.md") },
    { write: { path: join(folder, "workspace.json"), content: "x\n" } },
    { read: join(dirname(folder), "another/plan.md") },
    DONE,
  ]);
  expect(of("tool_result").map(({ isError }) => isError)).toEqual([false, false, false, false, true, true]);
  expect([result.denials.length, result.changedFiles]).toEqual([2, []]);
});

test("a model that the plan lacks is model_not_found", async () => {
  expect((await failureOf(t.start({ model: "gpt-5.4" }))).code).toBe("model_not_found");
});
