import { describe, expect, test } from "vitest";
import * as z from "zod";
import { agentModel } from "../../src/ai-sdk/index.ts";
import { drained, generateText, Output, streamText, tool } from "../support/ai-sdk.ts";
import { failureOf, isAlive, realAgent, until } from "../support/bench.ts";
import { png } from "../support/images.ts";
import { onEach } from "../support/matrix.ts";

/** Writes down its own id and its parent's, which is the agent or a process of the agent's. */
const NOTE_IDS = "echo $$ $PPID > ids";
const alive = (t) => t.read("ids").trim().split(" ").map(Number).filter(isAlive);

describe.each(onEach("claude", "codex", "opencode", "copilot", "pi", "gemini"))("%s", (agent) => {
  test("streams a turn, goes on with its session, and hands its messages to a new one", async () => {
    const t = await realAgent(agent);
    const model = agentModel(t.options({ thinking: true }));
    const usage = { inputTokens: 100, cachedInputTokens: 40, outputTokens: 10 };
    t.model.play([
      { thinking: "Let me think.", text: "I will look.", shell: `${NOTE_IDS}; echo x >> count; echo found-it`, usage },
      { text: "All is well.", usage },
    ]);
    const touched = [];
    const note = () => void touched.push("bash");
    const tools = {
      bash: tool({ inputSchema: z.object({ line: z.string() }), onInputAvailable: note, execute: note }),
    };
    const first = { role: "user", content: "First-request." };
    const streamed = streamText({ model, instructions: "Speak-briefly.", messages: [first], tools });
    const { of, text, thrown } = await drained(streamed);
    expect([thrown, text, await streamed.reasoningText]).toEqual([
      undefined,
      "I will look.\n\nAll is well.",
      expect.stringMatching(/Let me think.$/),
    ]);
    expect(of("tool-call")).toMatchObject([{ toolName: "agent_bash", providerExecuted: true, dynamic: true }]);
    expect(of("tool-result")).toMatchObject([{ providerExecuted: true, output: expect.stringContaining("found-it") }]);
    expect([touched, of("tool-call")[0].invalid, t.read("count"), alive(t)]).toEqual([[], undefined, "x\n", []]);
    expect(await streamed.usage).toMatchObject({
      inputTokens: 200,
      outputTokens: 20,
      inputTokenDetails: { cacheReadTokens: 80, noCacheTokens: 120 },
    });
    expect([await streamed.finishReason, t.modelSaw("Speak-briefly.")]).toEqual(["stop", true]);

    const { sessionId } = (await streamed.providerMetadata).reins;
    const messages = [first, ...(await streamed.response).messages];
    const image = { type: "file", data: png(8), mediaType: "image/png" };
    t.model.play([{ text: '{"verdict":"pass"}' }]);
    const resumed = await generateText({
      model,
      instructions: "Judge-fairly.",
      messages: [...messages, { role: "user", content: [{ type: "text", text: "Judge this." }, image] }],
      output: Output.object({ schema: z.object({ verdict: z.enum(["pass", "fail"]) }) }),
      providerOptions: { reins: { sessionId } },
    });
    expect([resumed.output, resumed.providerMetadata.reins.sessionId]).toEqual([{ verdict: "pass" }, sessionId]);
    expect(t.lastRequest().raw).toMatch(/First-request.*Judge this/s);
    expect(t.modelSaw("Judge-fairly.")).toBe(true);
    expect([t.modelSaw("image/png"), t.modelSaw("<reins-history>")]).toEqual([true, false]);

    t.model.play([{ thinking: "Once more.", shell: NOTE_IDS }, { text: "As I said." }]);
    const fresh = await generateText({ model, messages: [...messages, { role: "user", content: "Again?" }] });
    expect(t.lastRequest().userTexts.join()).toMatch(
      /<reins-history>.*First-request.*found-it.*All is well.*<\/reins-history>.*Again\?/s,
    );
    expect(fresh.content.map(({ type }) => type)).toEqual(["reasoning", "tool-call", "tool-result", "text"]);
    expect([fresh.text, fresh.toolCalls[0].toolName, fresh.usage.totalTokens, alive(t)]).toEqual([
      "As I said.",
      "bash",
      220,
      [],
    ]);
    expect(fresh.providerMetadata.reins.sessionId).not.toBe(sessionId);
  });

  test.each(onEach("stream", "generate"))("an abort of %s stops the agent and its command", async (how) => {
    const t = await realAgent(agent);
    t.model.play([{ shell: `${NOTE_IDS}; exec sleep 600` }]);
    const stop = new AbortController();
    const call = { model: agentModel(t.options()), prompt: "Go.", abortSignal: stop.signal };
    const ending = how === "stream" ? drained(streamText(call)) : failureOf(generateText(call));
    await until(() => t.has("ids") && t.read("ids").endsWith("\n"));
    expect(alive(t).length).toBe(2);
    stop.abort();
    const ended = await ending;
    if (how === "stream") expect([ended.thrown, ended.parts.at(-1).type]).toEqual([undefined, "abort"]);
    else expect(ended).toBe(stop.signal.reason);
    await until(() => alive(t).length === 0);
  });
});

test("a message that is cut off is withdrawn from a stream, and missing from a whole answer", async () => {
  const t = await realAgent("codex");
  const script = [{ text: "Half a sent", fault: "drop", times: 1 }, { text: "A whole sentence." }];
  const call = { model: agentModel(t.options()), prompt: "Go." };
  t.model.play(script);
  const streamed = streamText(call);
  const { of, text } = await drained(streamed);
  const { messageId } = of("text-start")[0].providerMetadata.reins;
  expect(of("custom")).toMatchObject([{ kind: "reins.discarded", providerMetadata: { reins: { messageId } } }]);
  expect([text, (await streamed.providerMetadata).reins.text]).toEqual([
    "Half a sent\n\nA whole sentence.",
    "A whole sentence.",
  ]);
  t.model.play(script);
  expect((await generateText(call)).text).toBe("A whole sentence.");
});
