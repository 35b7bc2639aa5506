import { expect } from "vitest";

const DONE = { text: "Done." };

export const userRequests = {
  async "passes a question to onQuestion, and declines it at once without an answer"(t) {
    const asked = [];
    let answers = ["teal-or-so"];
    const session = await t.start({
      permissions: { mode: "ask" },
      onQuestion({ questions }) {
        asked.push(...questions);
        return answers;
      },
    });
    if (!t.can("questions"))
      return expect((await t.turn(session, [DONE])).result.warnings.join()).toContain("questions");
    const script = [{ question: { question: "Which colour?", options: ["Red", "Blue"] } }, DONE];
    const answered = await t.turn(session, script);
    expect(asked).toMatchObject([
      { question: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }], multiple: false },
    ]);
    expect(answered.of("question")).toMatchObject([{ answers: [["teal-or-so"]] }]);
    expect(answered.of("tool_call")).toMatchObject([{ tool: "question" }]);
    expect(t.lastRequest().toolResults.at(-1)).toContain("teal-or-so");

    answers = undefined;
    const declined = await t.turn(session, script);
    expect(declined.of("question").map((event) => event.answers)).toEqual([undefined]);
    expect(declined.result.text).toBe("Done.");
  },

  async "passes an MCP server's elicitation to onElicitation"(t) {
    await t.addProbeServer();
    const seen = [];
    let answer = { action: "accept", content: { name: "from-the-form" } };
    const session = await t.start({
      onElicitation(request) {
        seen.push(request);
        return answer;
      },
    });
    const script = [{ tool: { name: "mcp__probe__form", input: {} } }, DONE];
    const { result } = await t.turn(session, script);
    if (!t.can("elicitations"))
      return expect([seen, result.warnings.join()]).toEqual([[], expect.stringContaining("elicitations")]);
    expect(seen).toMatchObject([
      { server: "probe", message: "Your name?", schema: { properties: { name: { type: "string" } } } },
    ]);
    expect(t.lastRequest().toolResults.at(-1)).toContain("from-the-form");
    answer = { action: "decline" };
    await t.turn(session, script);
    expect(t.lastRequest().toolResults.at(-1)).toContain("decline");
  },

  async "passes a dialog of a declared kind to onDialog"(t) {
    const { kind = "any", steps = [DONE], options } = t.particulars.dialog ?? {};
    const seen = [];
    const onDialog = (request) => {
      seen.push(request.kind);
      return { action: "cancel" };
    };
    const { result } = await t.attempt(await t.start({ ...options, dialogKinds: [kind], onDialog }), steps);
    if (t.can("dialogs")) expect(seen).toEqual([kind]);
    else expect(result.warnings.join()).toContain("dialogs");
  },
};
