import { expect } from "vitest";
import { checkHealth } from "../../../src/index.ts";

export const failures = {
  async "completes after a failed request and after a dropped stream, with the answer once"(t, session) {
    const failed = await t.turn(session, [{ error: { status: 500 }, times: 1 }, { text: "Second try." }]);
    expect(failed.result.messages).toEqual(["Second try."]);
    await t.shows("retryEvents", {
      proof: () => expect(failed.of("retry")).toMatchObject([{ attempt: 1, code: "provider_error" }]),
      refusal: () => expect(failed.of("retry")).toEqual([]),
    });

    const dropped = await t.attempt(session, [{ text: "Cut off here", fault: "drop" }, { text: "Whole answer." }]);
    // An agent may give up on a broken stream, but must not pass half an answer off as the answer.
    if (dropped.error) return expect(dropped.error).toMatchObject({ code: "provider_error", retryable: true });
    expect(dropped.result.messages).toEqual(["Whole answer."]);
    const withdrawn = dropped.of("discarded").map(({ messageId }) => messageId);
    const shown = dropped.of("text_delta").filter(({ messageId }) => !withdrawn.includes(messageId));
    expect(shown.map(({ text }) => text).join("")).toBe(t.able("deltas") ? "Whole answer." : "");
  },

  async "a reply that is cut at the model's limit, or refused, is no answer"(t, session) {
    const failure = async (step) => (await t.attempt(session, [{ ...step, times: "forever" }])).error;
    expect(await failure({ refusal: true })).toMatchObject({ retryable: false });
    const cut = await failure({ text: "Half an ans", truncated: true });
    if (t.particulars.hidesCutReplies) expect(cut).toBeUndefined();
    else expect(cut).toMatchObject({ code: "turn_failed", retryable: false });
    expect((await t.turn(session, [{ text: "Whole." }])).result.messages).toEqual(["Whole."]);
  },

  async "names 404, 429, 500 and 401, and only the last closes the session"(t, session) {
    const fails = async (status, expected, message) => {
      const { error, result, of } = await t.attempt(session, [{ error: { status, message } }]);
      expect(error).toMatchObject(expected);
      expect(result).toMatchObject({ status: "failed", text: "", error: expected });
      expect(of("text")).toEqual([]);
    };
    await fails(404, { code: "model_not_found", retryable: false }, "The model does not exist.");
    await fails(429, { code: "rate_limited", retryable: true });
    await fails(500, { code: "provider_error", retryable: true });
    expect((await t.turn(session, [{ text: "Recovered." }])).result.messages).toEqual(["Recovered."]);
    await fails(401, { code: "auth", retryable: false });
    expect((await session.closed).code).toBe("auth");
  },
};

export const failuresInDepth = {
  async "the health check names a bad key, a bad model and a dead endpoint, and does not sit through retries"(t) {
    const options = { ...(await t.particulars.patient(t.options())), permissions: undefined };
    const check = (steps) => {
      t.model.play(steps);
      return checkHealth(options);
    };
    expect(await check([{ text: "OK" }])).toEqual({ healthy: true, durationMs: expect.any(Number) });
    expect(await check([{ error: { status: 401 } }])).toMatchObject({ healthy: false, error: { code: "auth" } });
    expect((await check([{ error: { status: 404 } }])).error.code).toBe("model_not_found");
    await t.model.disconnect();
    expect((await checkHealth(options)).error).toMatchObject({ code: "provider_error", retryable: true });
  },
};
