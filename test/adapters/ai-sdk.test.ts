import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { Blocks } from "../../src/ai-sdk/blocks.ts";
import { agentModel } from "../../src/ai-sdk/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { drained, generateText, Output, stepCountIs, streamText, tool } from "../support/ai-sdk.ts";
import { failureOf, scratch, until } from "../support/bench.ts";
import { png } from "../support/images.ts";

function onFake(script, more = {}) {
  const agent = fakeAgent(script);
  const cwd = scratch();
  const seen = { ended: 0 };
  const hooks = { sessionEnd: () => void seen.ended++ };
  const model = agentModel({ ...agent.options, cwd, permissions: { mode: "allow-all" }, hooks, ...more });
  return { model, cwd, seen, prompts: agent.prompts };
}

const DONE = { text: "Done." };
const OVERLOADED = { error: { status: 503, message: "overloaded" } };
const quiet = { onError: () => {} };
const user = (content) => ({ role: "user", content });
const assistant = (content) => ({ role: "assistant", content });

describe("failures", () => {
  test("a turn that has called a tool is not repeated, whatever retries the caller allows", async () => {
    for (const how of ["generate", "stream"]) {
      const { model, cwd, prompts } = onFake([{ shell: "echo x >> count" }, OVERLOADED]);
      const call = { model, prompt: "Go.", maxRetries: 3 };
      const eager = { streamRetries: 3, onError: () => ({ retry: true }) };
      const streamed = how === "stream" && (await drained(streamText({ ...call, ...eager })));
      const error = streamed ? streamed.thrown : await failureOf(generateText(call));
      expect(error).toMatchObject({ name: "ReinsError", code: "provider_error", result: { status: "failed" } });
      expect([prompts, readFileSync(join(cwd, "count"), "utf8")]).toEqual([["Go."], "x\n"]);
    }
  });

  test("a stream that throws has first given its tool calls", async () => {
    const { model } = onFake([{ text: "Looking.", shell: "true" }, OVERLOADED]);
    const result = streamText({ model, prompt: "Go.", ...quiet });
    const { of, text, thrown } = await drained(result);
    expect([text, of("tool-result").length, thrown.code]).toEqual(["Looking.", 1, "provider_error"]);
    expect(await failureOf(result.text)).toBe(thrown);
  });

  test("before any tool call, a failure is an error part", async () => {
    const { model, prompts } = onFake([OVERLOADED]);
    const errors = [];
    const result = streamText({ model, prompt: "Go.", onError: ({ error }) => void errors.push(error.code) });
    const { thrown } = await drained(result);
    expect([thrown, errors, await result.finishReason, prompts]).toEqual([
      undefined,
      ["provider_error"],
      "error",
      ["Go."],
    ]);
  });

  test("a turn that a handler stops has the finish reason other", async () => {
    const onPermission = () => ({ decision: "deny", interrupt: true });
    const { model } = onFake([{ shell: "touch a" }, DONE], { permissions: { mode: "ask" }, onPermission });
    const result = await generateText({ model, prompt: "Go." });
    expect([result.finishReason, result.rawFinishReason]).toEqual(["other", "interrupted"]);
    expect(result.content.map(({ type }) => type)).toEqual(["tool-call", "tool-error"]);
  });

  test.each([
    [{ prompt: "Go.", providerOptions: { reins: { cwd: "/" } } }, /providerOptions.reins: "cwd" is not a known key/],
    [{ prompt: "Go.", providerOptions: { reins: { sessionId: 7 } } }, /providerOptions.reins.sessionId/],
    [{ prompt: "Go.", toolChoice: "none" }, /toolChoice can only be "auto"/],
    [{ messages: [user("Go."), assistant("Well,")] }, /last message must be the user's/],
    [{ prompt: " " }, /prompt is empty/],
    [
      { messages: [user([{ type: "file", data: Buffer.from("%PDF"), mediaType: "application/pdf" }])] },
      /application\/pdf/,
    ],
  ])("%j is refused", async (call, message) => {
    const { model, prompts } = onFake([DONE]);
    expect((await failureOf(generateText({ model, ...call }))).message).toMatch(message);
    expect(prompts).toEqual([]);
  });

  test("options without an agent are refused at once", () => {
    expect(() => agentModel("claude")).toThrow(/needs the options of a session/);
  });
});

describe("the session ends", () => {
  test("when the stream is never read", async () => {
    const { model, seen } = onFake([DONE]);
    await model.doStream({ prompt: [user([{ type: "text", text: "Go." }])] });
    expect(await until(() => seen.ended)).toBe(1);
  });

  test("when the stream is cancelled while the agent is silent", async () => {
    const { model, seen } = onFake([{ text: "Hm", fault: "hang" }]);
    const reader = (await model.doStream({ prompt: [user([{ type: "text", text: "Go." }])] })).stream.getReader();
    while ((await reader.read()).value.type !== "text-delta");
    void reader.read();
    await reader.cancel();
    expect(seen.ended).toBe(1);
  });

  test("at the SDK's timeout, and at the signal of the model's options", async () => {
    const hang = [{ fault: "hang" }];
    expect((await failureOf(generateText({ model: onFake(hang).model, prompt: "Go.", timeout: 50 }))).name).toBe(
      "TimeoutError",
    );
    const { model } = onFake(hang, { signal: AbortSignal.timeout(50) });
    const abortSignal = new AbortController().signal;
    expect((await failureOf(generateText({ model, prompt: "Go.", abortSignal }))).code).toBe("aborted");
  });
});

test("settings and tools that the agent cannot take are warned about, with the session's own warnings", async () => {
  const tools = { weather: tool({ inputSchema: z.object({}), execute: () => "" }) };
  const call = { prompt: "Go.", temperature: 0, maxOutputTokens: 5, headers: { a: "b" }, reasoning: "none", tools };
  const fresh = () => onFake([DONE], { history: [] }).model;
  const warnings = (await generateText({ model: fresh(), ...call })).warnings;
  expect(warnings.map((one) => one.feature ?? one.message)).toEqual([
    "maxOutputTokens",
    "temperature",
    'reasoning: "none"',
    "headers",
    "tools",
    expect.stringContaining("nothing is handed over"),
  ]);
  expect(await streamText({ model: fresh(), ...call }).warnings).toEqual(warnings);
  expect((await generateText({ model: onFake([DONE]).model, prompt: "Go." })).warnings).toEqual([]);
});

test("a subagent's calls are shown, and its words are not", async () => {
  const script = [{ subagent: { prompt: "Look.", steps: [{ shell: "true" }, { text: "Inner." }] } }, DONE];
  for (const run of [generateText, streamText]) {
    const result = await run({ model: onFake(script).model, prompt: "Go.", stopWhen: stepCountIs(5) });
    const [outer, inner] = await result.toolCalls;
    expect([await result.text, (await result.steps).length, outer.toolName]).toEqual(["Done.", 1, "subagent"]);
    expect(inner.providerMetadata.reins.parentCallId).toBe(outer.toolCallId);
  }
});

test("a checked value is the only text, after a remark and a repair", async () => {
  const script = [{ text: "Looking.", shell: "true" }, { text: '{"n":"x"}' }, { text: 'Here:\n```json\n{"n":1}\n```' }];
  for (const run of [generateText, streamText]) {
    for (const [output, value] of [
      [Output.object({ schema: z.object({ n: z.number() }) }), { n: 1 }],
      [Output.json(), { n: "x" }],
    ]) {
      const result = await run({ model: onFake(script).model, prompt: "Go.", output });
      expect([await result.output, await result.text]).toEqual([value, JSON.stringify(value)]);
    }
  }
});

test("earlier messages follow the model's own history, without their images and discarded text", async () => {
  const ours = { providerOptions: { reins: { messageId: "m" } } };
  const file = (data, mediaType, filename) => ({ type: "file", data, mediaType, filename });
  const messages = [
    user([{ type: "text", text: "said-2" }, file(png(1), "image/png", "shot.png")]),
    assistant([
      { type: "text", text: "said-0", ...ours },
      { type: "custom", kind: "reins.discarded", ...ours },
      { type: "text", text: "said-3", ...ours },
      { type: "tool-call", toolCallId: "c", toolName: "weather", input: { city: "said-4" } },
    ]),
    {
      role: "tool",
      content: [
        { type: "tool-result", toolCallId: "c", toolName: "weather", output: { type: "json", value: ["said-5"] } },
      ],
    },
    user("said-6"),
    user([file(Buffer.from("\uFEFFsaid-7"), "text/plain", "notes.txt")]),
  ];
  const events = [{ type: "user_message", text: "said-1" }];
  for (const history of [
    events,
    { formatVersion: 1, agent: "pi", sessionId: "s", cwd: "/", turns: [{ prompt: "", events }] },
  ]) {
    const { model, prompts } = onFake([DONE], { history });
    const { warnings } = await generateText({ model, messages });
    expect(prompts[0].match(/(?<=said-)\d/g).join("")).toBe("1234567");
    expect(prompts[0]).toMatch(/\[Left out: shot.png.*<\/reins-history>.*said-6\n\nnotes.txt:\nsaid-7$/s);
    expect(warnings).toMatchObject([{ type: "compatibility", details: expect.stringContaining("shot.png") }]);
  }
  const { model } = onFake([DONE], { history: "earlier.json" });
  expect((await failureOf(generateText({ model, messages }))).message).toMatch(/"history" that is a path/);
});

test("a block is sent once, whether its deltas came in full, in part or not at all", () => {
  for (const deltas of [["a", "b"], ["a"], []]) {
    const blocks = new Blocks("t");
    const parts = [
      ...deltas.flatMap((one) => [...blocks.add("text", "m", one)]),
      ...blocks.complete("text", "m", "ab"),
    ];
    expect(parts.map((part) => part.delta ?? `<${part.type}>`).join("")).toBe("<text-start>ab<text-end>");
  }
});
