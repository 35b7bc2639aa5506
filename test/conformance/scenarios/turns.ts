import { join } from "node:path";
import { expect } from "vitest";
import { collect } from "../../support/bench.ts";
import { AMBIENT_SECRET } from "../sessions.ts";

const DONE = { text: "Done." };
const SPENT = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100, reasoningTokens: 30 };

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
    await t.shows("deltas", {
      proof() {
        expect(of("text_delta").length).toBeGreaterThan(1);
        expect(of("text_delta")[0]).toMatchObject({ messageId: of("text")[0].messageId, raw: expect.any(Object) });
        expect([joined("text_delta"), joined("thinking_delta")]).toEqual([
          answer,
          expect.stringContaining("Let me think."),
        ]);
      },
      refusal: () => expect([joined("text_delta"), of("text")[0].raw]).toEqual(["", expect.any(Object)]),
    });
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
    const { of, result } = await t.turn(session, t.able("subagents") ? script : script.slice(1));
    expect(result.messages).toEqual(["Main answer."]);
    await t.shows("subagents", {
      proof() {
        const parent = of("tool_call").find(({ tool }) => tool === "subagent");
        expect(of("tool_call").find(({ tool }) => tool === "bash").parentCallId).toBe(parent.callId);
        expect(t.has("by-subagent")).toBe(true);
      },
      refusal: () => expect(t.lastRequest().tools.filter((name) => /agent|task|generalist/i.test(name))).toEqual([]),
    });
    await t.shows("subagentUsage", {
      proof: () => expect(result.usage.inputTokens).toBe(2200),
      refusal: () => expect(result.usage.inputTokens).toBe(t.able("subagents") ? 200 : 100),
    });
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

const planOf = (...statuses) => statuses.map((status, index) => ({ text: `Ann's step ${index}`, status }));

/** Prints until the file `seen` is there. So a test waits for the preview itself, and for no clock. */
const printing = (seen, most) =>
  `for i in $(seq ${most}); do printf "line $i ${AMBIENT_SECRET.slice(0, 9)}"; sleep 0.15; echo "\${A_TOKEN#?????????}"; test -e ${seen} && break; done; exit 3`;

/** What an agent shows while it works. */
export const progress = {
  async "reports the whole plan at each change"(t, session) {
    await t.shows("plans", {
      async proof() {
        for (const plan of [planOf("in_progress", "pending", "pending"), planOf("completed", "in_progress")]) {
          const { of } = await t.turn(session, [{ plan }, DONE]);
          expect([of("plan").at(-1)?.items, of("tool_result").filter(({ isError }) => isError)]).toEqual([plan, []]);
        }
      },
      async refusal() {
        await t.turn(session, [DONE]);
        expect(t.lastRequest().tools.filter((name) => /plan|todo|task/i.test(name))).toEqual([]);
      },
    });
  },

  async "shows a running command's output once, in order and without secrets, and tells its exit code"(t, session) {
    t.model.play([{ shell: printing("seen", t.able("liveOutput") ? 200 : 5) }, { shell: "true" }, DONE]);
    let shown = "";
    const { events, of } = await collect(session.send("Print."), ({ type, text }) => {
      if (type === "tool_output") shown += text;
      if (type === "tool_output" && shown.split("\n").length > 4) t.write({ seen: "" });
    });
    expect(of("user_message")).toMatchObject([{ text: "Print." }]);
    expect(of("tool_result").map(({ exitCode }) => exitCode)).toEqual([3, 0]);
    await t.shows("liveOutput", {
      proof() {
        const [result] = of("tool_result");
        expect([t.has("seen"), result.output.includes("line 200")]).toEqual([true, false]);
        expect(result.output).toContain(shown.trim());
        expect(shown).toMatch(/line 3 \[secret\]/);
        expect(JSON.stringify(of("tool_output"))).not.toMatch(/split-|0123456789/);
        expect(of("tool_output").at(-1).callId).toBe(result.callId);
        expect(events.indexOf(of("tool_output").at(-1))).toBeLessThan(events.indexOf(result));
      },
      refusal: () => expect(shown).toBe(""),
    });
  },
};
