// Replies and prompts that are odd, but that real providers and real programs produce.
import { expect } from "vitest";

const DONE = { text: "Done." };
const VERDICT = { type: "object", properties: { verdict: { enum: ["pass", "fail"] } }, required: ["verdict"] };

export const trueResults = {
  async "a remark before a tool call is not the answer"(t, session) {
    const steps = [{ text: '{"verdict":"pass"}', shell: "false" }, { text: " " }, { text: '{"verdict":"fail"}' }];
    const { result } = await t.turn(session, steps, "Judge.", { output: VERDICT });
    expect(result.output).toEqual({ verdict: "fail" });
  },

  async "the answer follows a call of a tool that does not exist, too"(t, session) {
    const unknown = { text: "Trying.", tool: { name: "no_such_tool" } };
    const { result } = await t.turn(session, [unknown, DONE]);
    expect([result.text, result.messages]).toEqual(["Done.", ["Trying.", "Done."]]);
  },

  async "half of a surrogate pair reaches the model as U+FFFD"(t, session) {
    await t.turn(session, [DONE], "Sum up: 🌍".slice(0, -1));
    expect(t.modelSaw("Sum up: \ufffd")).toBe(true);
  },

  async "calls that share an id are each reported"(t, session) {
    const names = ["first-of-id", "second-of-id", "third-of-id"];
    const steps = names.map((name) => ({ shell: `touch ${name} && echo made ${name}`, id: "call_0" }));
    const { of } = await t.turn(session, [...steps, DONE]);
    expect(new Set(of("tool_call").map(({ callId }) => callId)).size).toBe(3);
    expect(of("tool_result").map(({ output }) => /made (\S+)/.exec(output)?.[1])).toEqual(names);
  },
};
