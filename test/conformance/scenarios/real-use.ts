// What real models and real accounts do, and tame scripts do not.
import { expect } from "vitest";
import { lookUp } from "../../../src/support/json.ts";
import { until } from "../../support/bench.ts";

const DONE = { text: "Done." };
const HOUR_MS = 3_600_000;
export const HABITS =
  "plans, lists to-dos, searches, reads a long output back, runs in the background and edits, with no denial";

/** The agent as a user has it who has changed no setting. */
export async function asInstalled(t) {
  const options = { model: undefined, ...(await t.particulars.defaults?.(t)) };
  t.write({ "src/calendar.js": "export const days = 364;\n" });
  const budget = t.able("caps") ? { maxCostUsd: 100 } : undefined;
  return t.start({ ...options, budget, permissions: { mode: "edit", allow: ["bash(seq *)", "bash(sleep *)"] } });
}

export const realUse = {
  async "its default model has a price, and every tool that it offers is in the table"(t, session) {
    const { result } = await t.turn(session, [DONE]);
    expect(result.usage.costUsd, `the price of ${result.model}`).toBeGreaterThan(0);
    const offered = t.particulars.offeredTools?.(t.lastRequest()) ?? t.lastRequest().tools;
    expect([offered.length > 3, offered.filter((name) => !lookUp(t.tools, name))]).toEqual([true, []]);
  },

  async [HABITS](t, session) {
    const { plan = [], todos, search, background, savedOutput } = t.particulars.habits(t);
    let followed;
    const follow = (request) => {
      followed = savedOutput?.exec(request.toolResults.at(-1))?.[1];
      return followed ? { read: followed } : { shell: "seq 29999 30000" };
    };
    const { result, of } = await t.turn(session, [
      ...plan,
      ...todos,
      ...search,
      { shell: "seq 1 30000" },
      { reply: follow },
      ...background,
      { read: "src/calendar.js" },
      { edit: { path: "src/calendar.js", oldText: "export const days = 364;", newText: "export const days = 365;" } },
      { text: "Fixed.", times: "forever" },
    ]);
    expect([result.denials, of("tool_result").filter(({ isError }) => isError)]).toEqual([[], []]);
    expect([result.text, result.changedFiles]).toEqual(["Fixed.", [`${t.cwd}/src/calendar.js`]]);
    expect([t.read("src/calendar.js"), followed !== undefined]).toEqual([
      "export const days = 365;\n",
      savedOutput !== undefined,
    ]);
  },

  async "a full context is context_full"(t, session) {
    const { error } = await t.attempt(session, [{ contextFull: true }]);
    expect(error).toMatchObject({ code: "context_full", retryable: false });
  },
};

export const longWait = {
  async "a long wait is rate_limited with its time, and does not hold the turn"(t, session) {
    const [before, requests] = [Date.now(), t.model.requests.length];
    const attempt = t.attempt(session, [{ error: { status: 429, retryAfterMs: HOUR_MS } }], "Go on.", {
      timeoutMs: 120_000,
    });
    await until(() => t.model.requests.length > requests);
    const { error } = await attempt;
    expect(error).toMatchObject({ code: "rate_limited", retryable: true });
    if (t.particulars.hidesRetryAfter) return expect(error.retryAt).toBeUndefined();
    expect(error.retryAt.getTime()).toBeGreaterThan(before + HOUR_MS - 60_000);
    expect(error.retryAt.getTime()).toBeLessThan(Date.now() + HOUR_MS + 60_000);
  },
};
