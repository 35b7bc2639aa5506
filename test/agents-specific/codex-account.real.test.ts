// Codex with a made-up ChatGPT log-in, and with what a user keeps in its home folder.
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { driver } from "../../src/agents/codex/driver.ts";
import { answerRequest } from "../../src/agents/codex/requests.ts";
import { TOOLS } from "../../src/agents/codex/tools.ts";
import { listenOnLoopback } from "../../src/wire/loopback.ts";
import { RpcPeer } from "../../src/wire/rpc.ts";
import { failureOf, realAgent, subscribedAgent, until, writeFiles } from "../support/bench.ts";
import { codexToolsIn } from "../support/codex.ts";

const DONE = { text: "Done." };
const HOUR_MS = 3_600_000;
const inHours = (hours) => Math.ceil(Date.now() / 1000) + hours * 3600;
const windowOf = (name, percent, resetsAt) => ({
  [`x-${name}-used-percent`]: String(percent),
  [`x-${name}-window-minutes`]: "300",
  [`x-${name}-reset-at`]: String(resetsAt),
});
const usedUp = (resets_at, headers = {}) => ({
  error: { status: 429, body: { error: { type: "usage_limit_reached", plan_type: "plus", resets_at } } },
  headers,
});

describe("a plan", () => {
  const cleanUps = [];
  let t;
  let session;
  beforeAll(async () => {
    t = await realAgent("codex", undefined, (cleanUp) => cleanUps.unshift(cleanUp), "subscription");
    session = await t.start({ model: "gpt-6.3-astra", permissions: { mode: "edit" }, env: { TZ: "Asia/Kolkata" } });
  });
  afterAll(async () => {
    for (const cleanUp of cleanUps) await cleanUp();
  });

  test("is the source of credentials, reports its window, and has only tools that are in the table", async () => {
    const { of } = await t.turn(session, [{ ...DONE, limit: { used: 0.5, resetsInMs: HOUR_MS } }]);
    expect(of("session_started")).toMatchObject([{ credentialSource: "chatgpt" }]);
    expect(of("rate_limit")).toMatchObject([{ status: "allowed", utilization: 0.5, window: "300 minutes" }]);
    expect(codexToolsIn(t.lastRequest()).filter((name) => !(name in TOOLS))).toEqual([]);
  });

  test("gives each limit its own reset", async () => {
    for (const [window, hours] of [
      ["five_hour", 2],
      ["weekly", 96],
    ]) {
      const { error, of } = await t.attempt(session, [{ limit: { window, resetsInMs: hours * HOUR_MS } }]);
      expect([error.code, Math.round((error.retryAt - Date.now()) / HOUR_MS)]).toEqual(["rate_limited", hours]);
      expect(of("rate_limit")).toMatchObject([{ status: "rejected", resetsAt: error.retryAt.toISOString() }]);
    }
  });

  test("on credits is not rejected, and a later failure does not wait for the window", async () => {
    const limit = { resetsInMs: HOUR_MS, extraUsage: true };
    expect((await t.turn(session, [{ ...DONE, limit }])).of("rate_limit")).toMatchObject([{ status: "warning" }]);
    const { error } = await t.attempt(session, [{ limit, error: { status: 429 } }]);
    expect([error.code, error.retryAt]).toEqual(["rate_limited", undefined]);
  });

  test("with both windows full waits for the later", async () => {
    const [soon, late] = [inHours(1), inHours(96)];
    const headers = { ...windowOf("codex-primary", 100, soon), ...windowOf("codex-secondary", 100, late) };
    const { error } = await t.attempt(session, [usedUp(late, headers)]);
    expect(error.retryAt).toEqual(new Date(late * 1000));
  });

  test.each([0, 96])(
    "with the reset only in the body, %i hours off, waits until the minute after it",
    async (hours) => {
      const resetsAt = inHours(hours);
      const { error } = await t.attempt(session, [usedUp(resetsAt)]);
      expect(error.retryAt).toEqual(new Date((Math.floor(resetsAt / 60) + 1) * 60_000));
    },
  );

  test("that lacks the model gives model_not_found, in the provider's words", async () => {
    const detail = "The 'gpt-6.3-astra' model is not supported when using Codex with a ChatGPT account.";
    const { error } = await t.attempt(session, [{ error: { status: 400, body: { detail } } }]);
    expect([error.code, error.message.slice(0, detail.length)]).toEqual(["model_not_found", detail]);
  });
});

test("a second limit has its name, and does not hide the plan's main one", async () => {
  const t = await subscribedAgent("codex");
  const config = readFileSync(join(t.home, ".codex/config.toml"), "utf8");
  const [, origin] = /"(http:..[^/]+)/.exec(config);
  const window = { used_percent: 97, limit_window_seconds: 18_000, reset_after_seconds: 3600, reset_at: inHours(1) };
  const usage = { plan_type: "plus", rate_limit: { allowed: true, limit_reached: false, primary_window: window } };
  const backend = await listenOnLoopback(async ({ url }, response) => {
    response.end(url.includes("/wham/usage") ? JSON.stringify(usage) : await (await fetch(origin + url)).text());
  });
  onTestFinished(backend.close);
  writeFiles(t.home, { ".codex/config.toml": config.replace(origin, backend.url) });
  const limits = new Map();
  const onEvent = ({ type, window, utilization }) => type === "rate_limit" && limits.set(window, utilization);
  const headers = {
    ...windowOf("codex-primary", 97, inHours(1)),
    ...windowOf("codex-spark-primary", 0, inHours(2)),
    "x-codex-spark-limit-name": "Spark",
  };
  await t.turn(await t.start({ onEvent }), [{ ...DONE, headers }]);
  await until(() => limits.size === 2);
  expect(Object.fromEntries(limits)).toEqual({ "Spark: 300 minutes": 0, "300 minutes": 0.97 });
});

test("a proxy in Codex's own .env gets nothing, and the user's skills can be read, but nothing beside them", async () => {
  const t = await realAgent("codex");
  const proxied = [];
  const proxy = await listenOnLoopback(
    async ({ url }, response) => void response.writeHead(502).end(String(proxied.push(url))),
  );
  onTestFinished(proxy.close);
  const skill = (name) => `---\nname: ${name}\ndescription: Helps\n---\nthe-text-of-${name}\n`;
  writeFiles(t.home, { ".codex/.env": `HTTP_PROXY=${proxy.url}\n`, ".codex/skills/own/SKILL.md": skill("own") });
  writeFiles(t.outside, { "linked/SKILL.md": skill("linked"), "planted/SKILL.md": skill("planted") });
  symlinkSync(join(t.outside, "linked"), join(t.home, ".codex/skills/linked"));
  mkdirSync(join(t.cwd, ".agents/skills"), { recursive: true });
  symlinkSync(join(t.outside, "planted"), join(t.cwd, ".agents/skills/planted"));

  const reads = [
    join(t.home, ".codex/skills/own/SKILL.md"),
    join(t.home, ".codex/skills/linked/SKILL.md"),
    join(t.outside, "planted/SKILL.md"),
    join(t.home, ".codex/config.toml"),
  ].map((read) => ({ read }));
  const { of } = await t.turn(await t.start({ permissions: { mode: "read-only" } }), [...reads, DONE]);
  expect(of("permission").map(({ decision }) => decision)).toEqual(["allow", "allow", "deny", "deny"]);
  expect([t.modelSaw("the-text-of-own"), t.modelSaw("the-text-of-linked"), proxied]).toEqual([true, true, []]);
});

test("a release that would run a call when the gate fails is refused", async () => {
  const t = await realAgent("codex");
  const { testedVersion, oldestVersion } = driver.program;
  writeFiles(t.outside, { older: `#!/bin/sh\ncodex "$@" | sed -u 's/${testedVersion}/0.172.0/g'\n` });
  expect(await failureOf(t.start({ binary: join(t.outside, "older") }))).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining(`0.172.0 is too old: the oldest version that works is ${oldestVersion}`),
  });
});

test("a session that was closed before its first prompt can be resumed, and is not the one to continue", async () => {
  const t = await realAgent("codex");
  const unused = await t.start();
  await unused.close();
  expect((await failureOf(t.start({ continueLast: true }))).code).toBe("session_not_found");
  expect((await t.turn(await t.start({ resume: unused.id }), [DONE])).result.sessionId).toBe(unused.id);
});

test.each(["account/chatgptAuthTokens/refresh", "attestation/generate", "applyPatchApproval", "execCommandApproval"])(
  "the request %s, which reins never invites, gets an error",
  async (method) => {
    const sent = [];
    const context = { host: { events: { emit() {} } } };
    const rpc = new RpcPeer(new AbortController().signal, {
      onRequest: (...asked) => answerRequest(asked[0], asked[1], context),
    });
    rpc.connect((frame) => sent.push(frame));
    rpc.receive({ id: 0, method, params: {} });
    await until(() => sent.length > 0);
    expect(sent).toMatchObject([{ id: 0, error: { code: -32601 } }]);
  },
);
