import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pieces } from "../../src/script/steps.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { until } from "../support/bench.ts";
import { holds } from "../support/property.ts";

test("plays its steps in order, keeps the raw requests, and says when the script has run out", async () => {
  const model = await startScriptedModel([{ error: { status: 429 }, times: 1 }, { text: "Hi." }]);
  const { env } = await model.options("claude");
  const body = '{ "model": "m", "messages": [{ "role": "user", "content": "Hello" }] }';
  const post = () => fetch(`${env.ANTHROPIC_BASE_URL}/v1/messages`, { method: "POST", body });
  expect((await post()).status).toBe(429);
  expect((await (await post()).json()).content).toEqual([{ type: "text", text: "Hi." }]);
  expect((await (await post()).json()).error.message).toContain("no step left");
  expect(model.requests[0]).toMatchObject({ raw: body, userTexts: ["Hello"] });
  await model.close();
  expect(existsSync(env.HOME)).toBe(false);
});

test.each([10, 5000, 50_000])(
  "a request of %i bytes that was given up before it was read takes no step",
  async (size) => {
    await using model = await startScriptedModel();
    const url = `${(await model.options("claude")).env.ANTHROPIC_BASE_URL}/v1/messages`;
    const body = JSON.stringify({ model: "m", messages: [{ role: "user", content: "x".repeat(size) }] });
    const sendAndLeave = `const [, url, body] = process.argv;
    require("node:http").request(url, { method: "POST" }).end(body, () => process.exit());`;
    // The server cannot run until this client has gone.
    execFileSync(process.execPath, ["-e", sendAndLeave, url, body]);
    model.play([{ text: "For the next turn." }]);
    await until(() => model.requests.length === 1);
    const reply = await fetch(url, { method: "POST", body });
    expect((await reply.json()).content).toEqual([{ type: "text", text: "For the next turn." }]);
  },
);

test("a request that arrived before the steps were replaced takes none of the new ones", async () => {
  await using model = await startScriptedModel([{ text: "Old." }]);
  const url = `${(await model.options("claude")).env.ANTHROPIC_BASE_URL}/v1/messages`;
  const slow = request(url, { method: "POST", headers: { expect: "100-continue" } });
  await once(slow, "continue");
  model.play([{ text: "New." }]);
  const [reply] = await once(slow.end('{ "model": "m", "messages": [] }'), "response");
  expect((await json(reply)).content).toEqual([{ type: "text", text: "Old." }]);
});

test("a slip in a script is an error, also inside a subagent", async () => {
  await expect(startScriptedModel([{ subagent: { prompt: "p", steps: [{ shel: "ls" }] } }])).rejects.toThrow(
    'Did you mean "shell"?',
  );
});

test("streamed pieces add up to the text, and split no character", () => {
  holds(
    fc.property(fc.string({ unit: "grapheme", maxLength: 500, size: "max" }), (text) => {
      expect(
        pieces(text)
          .map((piece) => Buffer.from(piece).toString())
          .join(""),
      ).toBe(text);
    }),
  );
});
