import { join } from "node:path";
import { expect } from "vitest";
import { failureOf } from "../../support/bench.ts";

const SPENT = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100, reasoningTokens: 30 };
const REPORTED = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100 };
const UNKNOWN_ID = "0b6f6c1e-52d4-4c0a-9a57-3f1d2e8c7b90";

export const turns = {
  async "streams text and thinking, and ends with one result"(t, session) {
    const answer = "Grüße, 世界 🙂 one\u2028two three four.";
    const { events, of, result } = await t.turn(
      session,
      [{ thinking: "Let me think.", text: answer, delayMs: 20 }],
      "Say it.",
    );

    const [started, ...again] = of("session_started");
    expect(started).toMatchObject({
      sessionId: session.id,
      agent: t.agent,
      agentVersion: t.program.testedVersion,
      mcpServers: [],
    });
    expect(again).toEqual([]);
    expect(events.indexOf(started)).toBeLessThan(events.indexOf(of("thinking")[0]));
    expect(of("text")).toMatchObject([{ text: answer }]);
    expect(of("thinking").map(({ text }) => text)).toEqual([expect.stringContaining("Let me think.")]);
    const joined = (type) => of(type).reduce((all, { text }) => all + text, "");
    if (t.can("deltas")) {
      expect(of("text_delta").length).toBeGreaterThan(1);
      expect(of("text_delta")[0]).toMatchObject({ messageId: of("text")[0].messageId, raw: expect.any(Object) });
      expect([joined("text_delta"), joined("thinking_delta")]).toEqual([
        answer,
        expect.stringContaining("Let me think."),
      ]);
    } else {
      expect([joined("text_delta"), of("text")[0].raw]).toEqual(["", expect.any(Object)]);
    }
    expect(events.filter((event) => event.unrecognized)).toEqual([]);
    expect(result).toMatchObject({
      agent: t.agent,
      sessionId: session.id,
      model: t.models[0],
      text: answer,
      messages: [answer],
      warnings: [],
    });
    expect(JSON.stringify(events)).not.toContain("scripted-model-api-key");
  },

  async "counts usage for each turn alone, and remembers, also after a resume, a continue and a fork"(t) {
    const codeOf = async (options) => (await failureOf(t.start(options))).code;
    expect(await codeOf({ continueLast: true })).toBe(t.can("continueLast") ? "session_not_found" : "unsupported");
    expect(await codeOf({ resume: UNKNOWN_ID })).toBe(t.can("resume") ? "session_not_found" : "unsupported");
    const first = await t.start();
    const one = await t.turn(first, [{ text: "Noted-alpha.", usage: SPENT }], "The word is quince.");
    const two = await t.turn(first, [{ text: "Noted-beta.", usage: SPENT }], "Which word?");
    expect(t.lastRequest().raw).toMatch(/quince[\s\S]*Noted-alpha/);
    expect(first.usage).toMatchObject({ inputTokens: 2000, outputTokens: 200 });
    await first.close();

    const results = [one.result, two.result];
    const ways = {
      resume: { resume: first.id },
      continueLast: { continueLast: true },
      fork: { resume: first.id, fork: true },
    };
    for (const [way, options] of Object.entries(ways)) {
      if (!t.can(way)) {
        expect(await codeOf(options)).toBe("unsupported");
        continue;
      }
      const again = await t.start(options);
      const { id } = again;
      const { of, result } = await t.turn(again, [{ text: "Still quince.", usage: SPENT }], "And now?");
      expect([way, id === first.id, result.sessionId]).toEqual([way, way !== "fork", id]);
      expect(t.lastRequest().raw).toMatch(/quince[\s\S]*Noted-beta/);
      expect(of("text").map(({ text }) => text)).toEqual(["Still quince."]);
      results.push(result);
      await again.close();
    }
    for (const { usage } of results) {
      expect(usage).toMatchObject(REPORTED);
      expect(Object.values(usage.byModel)).toMatchObject([REPORTED]);
      if (t.can("cost"))
        expect(usage).toMatchObject({ costUsd: expect.closeTo(one.result.usage.costUsd, 9), costSource: "reported" });
      else expect(usage.costSource).not.toBe("reported");
      expect(usage.costUsd).not.toBe(0);
    }
  },

  async "reports shell calls, reads and file changes under common names"(t, session) {
    t.write({ "old.txt": "alpha\nbeta\n" });
    const { events, of, result } = await t.turn(session, [
      { text: "Looking.", shell: "echo made > made.txt; echo printed" },
      { shell: "echo broke; exit 3" },
      { write: { path: "new.txt", content: "fresh\n" } },
      { read: "old.txt" },
      { edit: { path: "old.txt", oldText: "beta", newText: "gamma" } },
      { text: "Done." },
    ]);

    expect([t.read("made.txt"), t.read("new.txt"), t.read("old.txt")]).toEqual(["made\n", "fresh\n", "alpha\ngamma\n"]);
    const [fresh, old] = [join(t.cwd, "new.txt"), join(t.cwd, "old.txt")];
    expect(of("tool_call")).toMatchObject([
      { tool: "bash", input: { command: "echo made > made.txt; echo printed" } },
      { tool: "bash" },
      { tool: "edit", input: { paths: [fresh] } },
      { tool: expect.stringMatching(/^(read|bash)$/) },
      { tool: "edit", input: { paths: [old] } },
    ]);
    expect(of("tool_result")).toMatchObject([
      { tool: "bash", isError: false, output: expect.stringContaining("printed") },
      { tool: "bash", isError: true, output: expect.stringContaining("broke") },
      { tool: "edit", isError: false },
      { isError: false },
      { tool: "edit", isError: false },
    ]);
    expect(of("permission").map(({ callId, decision, by }) => [callId, decision, by])).toEqual(
      of("tool_call").map(({ callId }) => [callId, "allow", "mode"]),
    );
    expect(of("file_changed")).toMatchObject([
      { path: fresh, change: "created", diff: expect.stringContaining("\n+fresh\n") },
      { path: old, change: "edited", diff: expect.stringMatching(/^--- .*\n\+\+\+ .*\n@@[\s\S]*\n-beta\n\+gamma\n/) },
    ]);
    expect(events.indexOf(of("text")[0])).toBeLessThan(events.indexOf(of("tool_call")[0]));
    expect(events.filter((event) => event.unrecognized)).toEqual([]);
    expect(result).toMatchObject({
      text: "Done.",
      messages: ["Looking.", "Done."],
      changedFiles: [fresh, old],
      denials: [],
    });
    expect(result.usage).toMatchObject({ inputTokens: 600, outputTokens: 60 });
  },

  async "includes a subagent's calls and usage, but not its text"(t, session) {
    const steps = [
      { shell: "touch by-subagent", usage: SPENT },
      { text: "Subagent's words.", usage: SPENT },
    ];
    const script = [{ subagent: { prompt: "Do the side job.", steps } }, { text: "Main answer." }];
    if (!t.can("subagents")) {
      await t.turn(session, [{ text: "Alone." }]);
      expect(t.lastRequest().tools.filter((name) => /agent|task|generalist/i.test(name))).toEqual([]);
      expect(t.can("subagentUsage")).toBe(false);
      return;
    }
    const { of, result } = await t.turn(session, script);
    expect(t.has("by-subagent")).toBe(true);
    const parent = of("tool_call").find(({ tool }) => tool === "subagent");
    expect(of("tool_call").find(({ tool }) => tool === "bash").parentCallId).toBe(parent.callId);
    expect(result.messages).toEqual(["Main answer."]);
    expect(result.usage.inputTokens).toBe(t.can("subagentUsage") ? 2200 : 200);
  },

  async "ends a turn only when its background subagent has finished"(t, session) {
    const steps = [{ shell: "sleep 1; touch late" }, { text: "Subagent's words." }];
    const start = t.able("subagents")
      ? { subagent: { prompt: "Do the slow job.", steps, background: true } }
      : steps[0];
    const { result } = await t.turn(session, [start, { text: "Main answer.", times: "forever" }]);
    expect(t.has("late")).toBe(true);
    expect(result.text).toBe("Main answer.");
    const next = await t.turn(session, [{ text: "Next answer." }]);
    expect(next.events.filter(({ parentCallId }) => parentCallId)).toEqual([]);
    expect(next.result.messages).toEqual(["Next answer."]);
  },
};
