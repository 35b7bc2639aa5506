import { expect, test } from "vitest";
import { Decoder } from "../../src/agents/claude/decoder.ts";
import { rateLimitEvent } from "../../src/agents/claude/failures.ts";
import { UsageMeter } from "../../src/agents/claude/usage.ts";

test("both shapes of the rate-limit frame give the same event", () => {
  const figures = { utilization: 0.9, resetsAt: 1_800_000_000 };
  const flat = { status: "allowed_warning", rateLimitType: "five_hour", ...figures };
  const byWindow = { status: "allowed_warning", unifiedWindows: { five_hour: figures } };
  for (const info of [flat, byWindow]) {
    expect(rateLimitEvent({ rate_limit_info: info })).toEqual({
      type: "rate_limit",
      status: "warning",
      window: "five_hour",
      utilization: 0.9,
      resetsAt: "2027-01-15T08:00:00.000Z",
    });
  }
});

const totals = (inputTokens, costUSD) => ({ modelUsage: { m: { inputTokens, costUSD } }, usage: { input_tokens: 7 } });

test("without the figures for one result, running totals are subtracted, and a resumed total is not counted", () => {
  const meter = new UsageMeter(true);
  expect(meter.result(totals(1000, 1), "m")).toMatchObject([{ usage: { inputTokens: 7 } }]);
  expect(meter.result(totals(1100, 1.5), "m")).toMatchObject([{ usage: { inputTokens: 100, costUsd: 0.5 } }]);
});

test("tokens that streamed under another name for the model are not counted again", () => {
  const meter = new UsageMeter(false);
  meter.call("provider-name", { inputTokens: 80 });
  expect(meter.result(totals(100, 1), "m")).toMatchObject([{ usage: { inputTokens: 20, costUsd: 1 } }]);
});

test("a message that a later one supersedes is withdrawn", () => {
  const events = [];
  const decoder = new Decoder({}, false, (event) => events.push(event));
  decoder.decode({ type: "assistant", uuid: "a", message: { id: "first" } });
  decoder.decode({ type: "assistant", uuid: "b", message: { id: "second" }, supersedes: ["a", "unknown"] });
  expect(events).toEqual([{ type: "discarded", messageId: "first" }]);
});
