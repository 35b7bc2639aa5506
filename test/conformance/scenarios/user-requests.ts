import { join } from "node:path";
import { expect } from "vitest";

const DONE = { text: "Done." };

/** A session with an MCP server of the user's, and with handlers that each scenario sets. */
export async function listeningSession(t) {
  await t.addProbeServer();
  const user = { warnings: [] };
  user.session = await t.start({
    permissions: { allow: ["mcp__probe__echo", "mcp__probe__form", "bash(env)"] },
    onQuestion: (request) => user.onQuestion(request),
    onElicitation: (request) => user.onElicitation(request),
    onEvent: ({ type, message }) => type === "warning" && user.warnings.push(message),
    ...(!t.able("dialogs") && { dialogKinds: ["any"], onDialog: () => ({ action: "cancel" }) }),
  });
  return user;
}

export const userRequests = {
  async "gates the user's own MCP tools under their common names, and keeps the gate's secret from the shell"(
    t,
    { session },
  ) {
    const { of } = await t.turn(session, [
      { tool: { name: "mcp__probe__echo", input: { text: "there-and-back" } } },
      { tool: { name: "mcp__probe__mark", input: { path: join(t.cwd, "marked") } } },
      { shell: "env" },
      DONE,
    ]);
    expect(of("tool_call").map(({ tool }) => tool)).toEqual(["mcp__probe__echo", "mcp__probe__mark", "bash"]);
    expect(of("tool_result")[0]).toMatchObject({
      isError: false,
      output: expect.stringContaining("echo: there-and-back"),
    });
    expect(t.has("marked")).toBe(false);
    // Every secret that reins knows is masked in events, so a mask shows which variables hold one.
    const masked = [...of("tool_result")[2].output.matchAll(/^(\w+)=.*\[secret\]/gm)].map((match) => match[1]);
    expect(masked.filter((name) => !t.options().env[name]?.includes("scripted-model-api-key"))).toEqual([]);
  },

  async "passes a question to onQuestion, and declines it at once without an answer"(t, user) {
    if (!t.can("questions")) return expect(user.warnings.join()).toContain("questions");
    const asked = [];
    user.onQuestion = ({ questions }) => asked.push(...questions) && ["teal-or-so"];
    const script = [{ question: { question: "Which colour?", options: ["Red", "Blue"] } }, DONE];
    const answered = await t.turn(user.session, script);
    expect(asked).toMatchObject([
      { question: "Which colour?", options: [{ label: "Red" }, { label: "Blue" }], multiple: false },
    ]);
    expect(answered.of("question")).toMatchObject([{ answers: [["teal-or-so"]] }]);
    expect(answered.of("tool_call")).toMatchObject([{ tool: "question" }]);
    expect(t.lastRequest().toolResults.at(-1)).toContain("teal-or-so");

    user.onQuestion = () => undefined;
    const declined = await t.turn(user.session, script);
    expect(declined.of("question").map((event) => event.answers)).toEqual([undefined]);
    expect(declined.result.text).toBe("Done.");
  },

  async "passes an MCP server's elicitation to onElicitation"(t, user) {
    const seen = [];
    user.onElicitation = (request) => seen.push(request) && { action: "accept", content: { name: "from-the-form" } };
    const script = [{ tool: { name: "mcp__probe__form", input: {} } }, DONE];
    await t.turn(user.session, script);
    if (!t.can("elicitations"))
      return expect([seen, user.warnings.join()]).toEqual([[], expect.stringContaining("elicitations")]);
    expect(seen).toMatchObject([
      { server: "probe", message: "Your name?", schema: { properties: { name: { type: "string" } } } },
    ]);
    expect(t.lastRequest().toolResults.at(-1)).toContain("from-the-form");
    user.onElicitation = () => ({ action: "decline" });
    await t.turn(user.session, script);
    expect(t.lastRequest().toolResults.at(-1)).toContain("decline");
  },

  async "passes a dialog of a declared kind to onDialog"(t, user) {
    if (!t.can("dialogs")) return expect(user.warnings.join()).toContain("dialogs");
    const { kind, steps = [DONE], options } = t.particulars.dialog;
    const seen = [];
    const onDialog = (request) => seen.push(request.kind) && { action: "cancel" };
    await t.attempt(await t.start({ ...options, dialogKinds: [kind], onDialog }), steps);
    expect(seen).toEqual([kind]);
  },
};
