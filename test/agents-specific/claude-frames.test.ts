import { expect, test } from "vitest";
import { ControlChannel } from "../../src/agents/claude/control.ts";
import { Decoder } from "../../src/agents/claude/decoder.ts";
import { rateLimitEvent } from "../../src/agents/claude/failures.ts";
import { answerRequest } from "../../src/agents/claude/requests.ts";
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

// The SDK 0.3.358 knows these too. Claude Code sends them only to a host that offers them, which reins does not.
test.each(["oauth_token_refresh", "host_auth_token_refresh", "remote_control_work_secret", "ui_copy", "a_future_one"])(
  "the control request %s gets an error for an answer, and an event",
  async (subtype) => {
    const events = [];
    const host = { events: { emit: (event) => events.push(event) } };
    const channel = new ControlChannel(new AbortController().signal, (request) => answerRequest(request, { host }));
    const answer = await new Promise((resolve) => {
      channel.send = resolve;
      channel.receive({ type: "control_request", request_id: "r", request: { subtype } });
    });
    expect(answer).toMatchObject({ type: "control_response", response: { subtype: "error", request_id: "r" } });
    expect(events).toEqual([{ type: "native", unrecognized: `control_request/${subtype}` }]);
  },
);
