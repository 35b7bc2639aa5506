import { expect } from "vitest";
import { isUnsupported } from "../../support/claims.ts";

const USAGE = { inputTokens: 1000, outputTokens: 100 };
// Each command differs, since some agents stop by themselves at a call that repeats.
const loop = () => Array.from({ length: 30 }, (_, step) => ({ shell: `echo ${step} >> steps`, usage: USAGE }));

export const budgetsInDepth = {
  async "reports each threshold once, and stops a loop at the model call that passes the cap on cost"(t) {
    const first = await t.start({ budget: { thresholds: { costUsd: 1e-6, turns: [2, 9], tokens: [2000, 1000] } } });
    const reports = [];
    let usage;
    for (const _ of [1, 2, 3]) {
      const { of, result } = await t.turn(first, [{ text: "Hello.", usage: USAGE }]);
      reports.push(
        of("budget")
          .map(({ metric, threshold }) => `${metric} ${threshold}`)
          .sort(),
      );
      usage = result.usage;
    }
    expect(reports).toEqual([["costUsd 0.000001", "tokens 1000"], ["tokens 2000", "turns 2"], []]);
    expect(usage.costSource).toBe(t.able("cost") ? "reported" : "estimated");
    await first.close();

    // What the session spent before the resume does not count.
    if (!t.able("caps")) return;
    const session = await t.start({ resume: first.id, budget: { maxCostUsd: usage.costUsd * 2.5 } });
    const before = t.model.requests.length;
    const { error, result } = await t.attempt(session, [...loop().slice(0, 3), { text: "More.", fault: "hang" }]);
    expect(error).toMatchObject({ code: "budget_exceeded", retryable: false, result: { status: "failed" } });
    expect((await session.closed).code).toBe("budget_exceeded");
    expect(t.particulars.outrunsCapOnResume ? [3, 4] : [3]).toContain(t.model.requests.length - before);
    expect(result.usage).toMatchObject({ inputTokens: 3000, costUsd: expect.closeTo(usage.costUsd * 3, 9) });
    expect(t.read("steps")).toMatch(/^0\n1\n(2\n)?$/);
  },
};

export const budgets = {
  async "stops a loop, a subagent's too, at the cap on tokens"(t) {
    const budget = { maxTotalTokens: 4000 };
    await t.shows("caps", {
      async proof() {
        const session = await t.start({ budget });
        const subagent = { subagent: { prompt: "Do the endless job.", steps: loop() }, usage: USAGE };
        const { error, result } = await t.attempt(session, t.able("subagents") ? [subagent, ...loop()] : loop());
        expect([error.code, (await session.closed).code]).toEqual(["budget_exceeded", "budget_exceeded"]);
        expect(result.usage.inputTokens).toBe(4000);
        expect(t.model.requests.filter(({ raw }) => raw.includes("echo 3 >> steps"))).toEqual([]);
      },
      async refusal() {
        await isUnsupported(() => t.start({ budget }))();
        if (!t.inDepth) return;
        const session = await t.start({ budget, permissions: { bestEffort: true } });
        expect((await t.turn(session, [{ text: "Hello." }])).result.warnings.join()).toContain("caps");
      },
    });
  },
};
