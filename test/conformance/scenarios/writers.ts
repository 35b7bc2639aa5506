// Two processes on one session. No completed turn may be lost.
import { expect } from "vitest";
import { failureOf } from "../../support/bench.ts";

const DONE = { text: "Done." };

export const oneWriter = {
  async "a session that is open cannot be resumed, and goes on"(t, session) {
    await t.turn(session, [DONE]);
    expect(await failureOf(t.start({ resume: session.id }))).toMatchObject({
      code: "session_in_use",
      message: expect.stringContaining("fork"),
    });
    if (t.inDepth) await (await t.start({ resume: session.id, fork: true })).close();
    await t.turn(session, [DONE]);
  },
};

export const twoWriters = {
  async "a later resume has the turns of both"(t) {
    const first = await t.start();
    await t.turn(first, [DONE]);
    const second = await t.start({ resume: first.id });
    await t.turn(second, [{ text: "said-to-the-second" }]);
    await t.turn(first, [{ text: "said-to-the-first" }]);
    await Promise.all([first.close(), second.close()]);
    await t.turn(await t.start({ resume: first.id }), [DONE]);
    expect(t.lastRequest().raw).toMatch(/said-to-the-second[\s\S]*said-to-the-first/);
  },
};
