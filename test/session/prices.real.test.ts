import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { NEWER_PRICES } from "../../src/session/budget/newer-prices.ts";
import { estimateCost } from "../../src/session/budget/pricing.ts";
import { failureOf, realAgent } from "../support/bench.ts";

const USAGE = { inputTokens: 1000, cachedInputTokens: 400, cacheWriteTokens: 100, outputTokens: 100 };
const budget = { maxCostUsd: 1 };

function catalogue(provider) {
  const url = new URL(
    `../agents/node_modules/@earendil-works/pi-ai/dist/providers/data/${provider}.json`,
    import.meta.url,
  );
  return Object.values(JSON.parse(readFileSync(url, "utf8"))).flatMap(Object.values);
}

test("each price that was read from Pi's catalogue is the one there, for a long request too", () => {
  const models = ["openai", "google", "github-copilot"].flatMap(catalogue);
  for (const name of Object.keys(NEWER_PRICES["Pi 1.10.0"])) {
    const { cost } = models.find(({ id }) => id === name);
    for (const inputTokens of [1000, 272_000, 272_001]) {
      const { input, output, cacheRead, cacheWrite } =
        cost.tiers?.find((tier) => inputTokens > tier.inputTokensAbove) ?? cost;
      const usd = ((inputTokens - 500) * input + 400 * cacheRead + 100 * (cacheWrite || input) + 100 * output) / 1e6;
      expect(estimateCost(name, { ...USAGE, inputTokens }, {}), name).toBeCloseTo(usd, 9);
    }
  }
});

test("each price that was read from Claude Code is the one that it reports", async () => {
  const t = await realAgent("claude");
  const session = await t.start();
  const usage = { inputTokens: 10_000, cachedInputTokens: 7000, outputTokens: 130 };
  for (const name of Object.keys(NEWER_PRICES["Claude Code 2.1.358"])) {
    await session.setModel(name);
    const { result } = await t.turn(session, [{ text: "Done.", usage, times: "forever" }]);
    const reported = result.usage.byModel[name];
    expect(reported, name).toMatchObject({
      costSource: "reported",
      costUsd: expect.closeTo(estimateCost(name, reported, {}), 9),
    });
  }
});

test("a model has its price under each host's name for it", () => {
  const perMillion = (model) => estimateCost(model, { inputTokens: 1000 }, {}) * 1000;
  for (const model of [
    "claude-opus-5-6[1m]",
    "claude-opus-5.6",
    "github-copilot/claude-opus-5.6",
    "global.anthropic.claude-opus-5-6",
  ])
    expect(perMillion(model), model).toBeCloseTo(4, 9);
  expect(perMillion("us.anthropic.claude-opus-5-6")).toBeCloseTo(4.4, 9);
  const hosted = catalogue("amazon-bedrock").filter(({ id }) => id.includes("anthropic.claude-"));
  expect(hosted.length).toBeGreaterThan(10);
  for (const { id, cost } of hosted) expect(perMillion(id), id).toBeCloseTo(cost.input, 9);
  expect(estimateCost("us.anthropic.claude-none-1", USAGE, {})).toBeUndefined();
});

test("an alias is not refused before launch, and a model with no price is refused with the file to write", async () => {
  const given = { binary: "/bin/false", model: "auto", budget };
  const start = async (agent) => failureOf((await realAgent(agent)).start(given));
  expect((await start("copilot")).code).toBe("start_failed");
  expect(await start("codex")).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining('{"auto": {"inputUsdPerMillion": <dollars>, "outputUsdPerMillion": <dollars>}}'),
  });
});

test("a cap is kept on the model that an alias stands for", async () => {
  const t = await realAgent("claude-terminal");
  const session = await t.start({ model: "opus", budget: { maxCostUsd: 0.01 } });
  const { error, result } = await t.attempt(session, [
    { text: "Done.", usage: { inputTokens: 10_000, outputTokens: 100 } },
  ]);
  expect([error.code, result.usage.byModel]).toMatchObject([
    "budget_exceeded",
    { "claude-opus-5-6": { costUsd: expect.closeTo(0.042, 9) } },
  ]);
});
