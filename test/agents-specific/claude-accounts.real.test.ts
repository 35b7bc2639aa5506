// Claude Code with a made-up claude.ai log-in, and with the limits of an API account.
import { describe, expect, test } from "vitest";
import { realAgent, subscribedAgent } from "../support/bench.ts";

const DONE = { text: "Done." };
const HOUR_MS = 3_600_000;
const unified = (fields) =>
  Object.fromEntries(Object.entries(fields).map(([key, value]) => [`anthropic-ratelimit-unified-${key}`, value]));

describe.each(["claude", "claude-terminal"])("%s", (agent) => {
  test("a plan's limit gives its reset every time, and nothing else borrows that time", async () => {
    const t = await subscribedAgent(agent);
    const session = await t.start();
    const failure = async (step) => (await t.attempt(session, [step])).error;
    const hoursOff = ({ retryAt }) => Math.round((retryAt - Date.now()) / HOUR_MS);
    // The terminal's transcript has no word of a limit before it refuses.
    const told = (event) => (agent === "claude" ? [event] : []);

    const early = await t.turn(session, [{ ...DONE, limit: { resetsInMs: 2 * HOUR_MS, used: 0.25 } }]);
    expect(t.lastRequest().headers.authorization).toBe("Bearer scripted-access-token");
    expect(early.of("rate_limit")).toMatchObject(told({ status: "allowed", window: "five_hour", utilization: 0.25 }));
    const extra = await t.turn(session, [{ ...DONE, limit: { resetsInMs: 2 * HOUR_MS, extraUsage: true } }]);
    expect(extra.of("rate_limit")).toMatchObject(told({ status: "warning", utilization: 1 }));
    const overload = await failure({ error: { status: 529 } });
    expect([overload.code, overload.retryable, overload.retryAt]).toEqual(["provider_error", true, undefined]);

    // The same reset twice, which Claude Code announces only once.
    const reset = Math.ceil((Date.now() + 2 * HOUR_MS) / 1000);
    const full = {
      limit: { resetsInMs: 2 * HOUR_MS },
      headers: unified({ reset: `${reset}`, "5h-reset": `${reset}` }),
    };
    const limited = { code: "rate_limited", retryable: true, retryAt: new Date(reset * 1000) };
    const first = await t.attempt(session, [full]);
    expect([first.error, first.of("rate_limit")]).toMatchObject([limited, told({ status: "rejected" })]);
    expect(await failure(full)).toMatchObject(limited);
    expect(hoursOff(await failure({ limit: { resetsInMs: 72 * HOUR_MS, window: "weekly" } }))).toBe(72);
    const passing = await failure({ error: { status: 429 } });
    expect([passing.code, passing.retryAt]).toEqual(["rate_limited", undefined]);

    const noExtra = unified({ "overage-disabled-reason": "member_level_disabled" });
    expect(await failure({ ...full, headers: { ...full.headers, ...noExtra } })).toMatchObject(limited);
    const seatOff = { ...noExtra, ...unified({ status: "rejected", "overage-status": "rejected" }) };
    expect(await failure({ error: { status: 429 }, headers: seatOff })).toMatchObject({
      code: "billing",
      retryable: false,
    });
    await t.turn(session, [DONE]);
  });

  test("a workspace's usage limit is billing, and no setting makes a long wait hold the turn", async () => {
    const t = await realAgent(agent);
    const session = await t.start({ env: { CLAUDE_CODE_RETRY_WATCHDOG: "1", CLAUDE_CODE_MAX_RETRIES: undefined } });
    const message =
      "You have reached your specified workspace API usage limits. You will regain access on 2200-01-01 at 00:00 UTC.";
    const spent = await t.attempt(session, [{ error: { status: 400, message } }]);
    expect(spent.error).toMatchObject({ code: "billing", retryable: false });
    expect(spent.result.warnings).toEqual(agent === "claude" ? [] : [expect.stringContaining("RETRY_WATCHDOG")]);
    const { error } = await t.attempt(session, [{ error: { status: 429, retryAfterMs: HOUR_MS } }]);
    expect(error).toMatchObject({ code: "rate_limited", retryable: true });
  });
});
