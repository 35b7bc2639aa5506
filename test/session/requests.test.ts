import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ask, startSession } from "../../src/index.ts";
import { estimateCost } from "../../src/session/budget/pricing.ts";
import { readRequest } from "../../src/session/turn/request.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { png } from "../support/images.ts";
import { oddOptions, oddSession } from "../support/odd-agent.ts";

const USAGE = { inputTokens: 1000, cachedInputTokens: 400, cacheWriteTokens: 100, outputTokens: 100 };
const OWN = { inputUsdPerMillion: 2, outputUsdPerMillion: 10 };
const words = (text) => ({ type: "text", text });

test("a cost is estimated from the caller's prices, then from the list, and is otherwise unknown", () => {
  // 500 fresh at $3, 400 cached at $0.30, 100 written at $3.75 and 100 out at $15 a million.
  for (const model of ["claude-sonnet-4-6", "anthropic/claude-sonnet-4-6", "my-proxy/claude-sonnet-4-6"])
    expect(estimateCost(model, USAGE, {})).toBeCloseTo(0.003495, 9);
  expect(estimateCost("gpt-4.1", USAGE, { "gpt-4.1": OWN })).toBeCloseTo(0.003, 9);
  expect(estimateCost("local/m", USAGE, { m: { ...OWN, cachedInputUsdPerMillion: 0 } })).toBeCloseTo(0.0022, 9);
  for (const model of ["no-such-model", "constructor", "", "/"]) expect(estimateCost(model, USAGE, {})).toBeUndefined();
});

test("a cap on a model with no price is refused before launch, and bad limits and prices are named", async () => {
  const codex = (more) =>
    failureOf(startSession(oddOptions({ agent: "codex", binary: "/bin/false", model: "m", ...more })));
  const budget = { maxCostUsd: 1 };
  expect(await codex({ budget })).toMatchObject({ code: "unsupported", message: expect.stringContaining('"prices"') });
  const folder = scratch({ "good.json": { m: OWN }, "bad.json": { m: { input: 1, ...OWN } } });
  expect((await codex({ budget, prices: join(folder, "good.json") })).code).toBe("start_failed");
  expect((await codex({ prices: join(folder, "bad.json") })).message).toMatch(
    /bad\.json: m: "input" is not a known key/,
  );
  const { message } = await codex({ budget: { maxCostUsd: 0, maxTotalTokens: Number.NaN, thresholds: { turn: 1 } } });
  expect(message).toMatch(/maxCostUsd: must be above 0.*maxTotalTokens.*Did you mean "turns"/s);
});

test("several images keep their places in the text, and their bytes tell their format", () => {
  const jpeg = { type: "image", data: Buffer.from("ffd8ffe0", "hex"), mimeType: "image/png" };
  const url = { type: "image", data: `data:image/png;base64,${png(1).toString("base64")}` };
  expect(readRequest([words("Before:"), jpeg, words("After:"), url], {})).toMatchObject({
    text: "Before:\n\n[Image 1]\n\nAfter:\n\n[Image 2]",
    images: [{ mimeType: "image/jpeg" }, { mimeType: "image/png", data: png(1).toString("base64") }],
  });
});

test("a bad image, part or schema is refused before anything starts", async () => {
  const folder = scratch({ "a.svg": "<svg/>" });
  writeFileSync(join(folder, "big.png"), Buffer.concat([png(1), Buffer.alloc(20 * 2 ** 20)]));
  const refusal = async (part, more) => {
    const { code, message } = await failureOf(
      ask([words("Look."), part], oddOptions({ binary: "/bin/false", ...more })),
    );
    return `${code}: ${message}`;
  };
  const at = (name) => ({ type: "image", path: join(folder, name) });
  expect(await refusal(at("none.png"))).toMatch(/^invalid_file: .*none\.png does not exist/);
  expect(await refusal(at("a.svg"))).toMatch(/^invalid_file: .*a\.svg is not a PNG/);
  expect(await refusal(at("big.png"))).toMatch(/^invalid_file: .*larger than 20 MB/);
  expect(await refusal({ type: "image" })).toMatch(/^invalid_options: prompt\[1\]: needs either "path" or "data"/);
  expect(await refusal(words("x"), { output: { type: 1 } })).toMatch(
    /^invalid_options: output: is not a usable schema/,
  );
});

test("steering that a hook refuses fails alone, and steering between prompts goes with the next", async () => {
  let turn;
  const outcomes = [];
  const session = await oddSession({
    hooks: {
      prompt: ({ prompt }) => (prompt === "bad" ? { decision: "deny", reason: "Not that" } : undefined),
      async turnEnd({ text }) {
        if (text !== "first") return;
        for (const steering of ["bad", "answer second"])
          outcomes.push(await turn.steer(steering).catch(({ code }) => code));
      },
    },
  });
  turn = session.send("answer first");
  expect(await turn.result).toMatchObject({ status: "completed", messages: ["first", "second"] });
  expect(outcomes).toEqual(["turn_failed", undefined]);
});
