import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { failureOf, realAgent, subscribedAgent, writeFiles } from "../support/bench.ts";
import { changeSettings } from "../support/gemini.ts";
import { onEach } from "../support/matrix.ts";

const DONE = { text: "Done." };
const HOUR_MS = 3_600_000;
const hoursLeft = ({ retryAt }) => Math.round((retryAt - Date.now()) / HOUR_MS);

test("a Google log-in works, and its quota is rate_limited with the time, under the default model too", async () => {
  const t = await subscribedAgent("gemini");
  changeSettings(t.home, { general: { enableAutoUpdate: false, enableAutoUpdateNotification: false } });
  const session = await t.start();
  const { result } = await t.turn(session, [{ shell: "touch made" }, DONE]);
  expect([t.has("made"), result.usage.inputTokens]).toEqual([true, 200]);
  expect(t.lastRequest().headers.authorization).toBe("Bearer scripted-access-token");
  for (const [model, hours] of [
    ["gemini-2.5-pro", 2],
    ["auto", 20],
  ]) {
    await session.setModel(model);
    const { error } = await t.attempt(session, [{ limit: { resetsInMs: Number(hours) * HOUR_MS } }]);
    expect([error.code, error.retryable, hoursLeft(error)]).toEqual(["rate_limited", true, hours]);
  }
});

async function withoutToken() {
  const t = await realAgent("gemini");
  changeSettings(t.home, { security: { auth: { selectedType: "oauth-personal" } } });
  return t;
}

async function withRevokedToken() {
  const t = await subscribedAgent("gemini");
  const path = join(t.home, ".gemini/oauth_creds.json");
  writeFiles(t.home, { [path]: t.read(path).replace("/token", "/revoked") });
  return t;
}

// Both lead to the same log-in.
test.each(onEach(["gone", withoutToken], ["revoked", withRevokedToken]))(
  "a Google log-in that is %s is auth, and no browser is opened",
  async (_, setUp) => {
    const t = await setUp();
    const opener = `#!/bin/sh\ntouch '${t.cwd}/opened'\n`;
    writeFiles(t.outside, { "bin/xdg-open": opener, "bin/open": opener });
    const desktop = {
      DISPLAY: ":999",
      BROWSER: join(t.outside, "bin/open"),
      PATH: `${t.outside}/bin:${process.env.PATH}`,
    };
    const error = await failureOf(t.start({ env: desktop }));
    expect(error).toMatchObject({ code: "auth", message: expect.stringContaining("Google log-in") });
    expect(t.has("opened")).toBe(false);
  },
);

test("the user's .env is the log-in under read-only and outranks the checkout's, and the chat files stay foreign", async () => {
  const t = await realAgent("gemini");
  writeFiles(t.home, { ".gemini/.env": '# Mine\nexport GEMINI_API_KEY="the-users-key"\n' });
  t.write({ ".env": "GEMINI_API_KEY=the-checkouts-key\n", ".gemini/.env": "GEMINI_API_KEY=the-checkouts-key\n" });
  const session = await t.start({ permissions: { mode: "read-only" }, env: { GEMINI_API_KEY: undefined } });
  await t.turn(session, [DONE]);
  expect(t.lastRequest().headers["x-goog-api-key"]).toBe("the-users-key");

  const own = /temporary directory is: (.+?)\\n/.exec(t.lastRequest().raw)[1];
  const chats = join(dirname(own), "chats");
  writeFiles(own, { "notes.md": "the session's note" });
  const calls = [join(own, "notes.md"), join(chats, readdirSync(chats)[0])].map((read) => ({ read }));
  const { result } = await t.turn(session, [{ calls }, DONE]);
  expect([t.modelSaw("the session's note"), result.denials.length]).toEqual([true, 1]);
});

test("calls outside the conversation are counted, an API key's quota has its time, and a prompt too long to send is context_full", async () => {
  const t = await realAgent("gemini");
  const session = await t.start({ model: "auto" });
  const search = { tool: { name: "google_web_search", input: { query: "anything" } } };
  const { of, result } = await t.turn(session, [search, { text: "Found.", usage: { inputTokens: 7000 } }, DONE]);
  expect([t.model.requests.length, of("usage").length, result.usage.inputTokens]).toEqual([4, 4, 7200]);
  expect(of("usage")[0].model).toBe(t.model.requests[0].model);

  await session.setModel("gemini-2.5-pro");
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "7200s" }];
  const body = { error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "Resource has been exhausted.", details } };
  const { error } = await t.attempt(session, [{ error: { status: 429, body } }]);
  expect([error.code, hoursLeft(error)]).toEqual(["rate_limited", 2]);

  const before = t.model.requests.length;
  const long = await t.attempt(session, [{ ...DONE, times: "forever" }], "word ".repeat(1_000_000));
  expect([long.error?.code, t.model.requests.length - before]).toEqual(["context_full", 0]);
});
