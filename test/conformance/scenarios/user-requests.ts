import { join } from "node:path";
import { expect } from "vitest";
import { collect, until } from "../../support/bench.ts";
import { whether } from "../../support/claims.ts";

const DONE = { text: "Done." };

export const userRequests = {
  async "has the user's skill and MCP tools, gates those under their common names, and keeps the gate's secret from the shell"(
    t,
    user,
  ) {
    user.onPermission = () => ({ decision: "deny" });
    const { of } = await t.turn(user.session, [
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
    // Codex lists a skill without its description.
    expect(t.model.requests[0].raw).toMatch(/Hand a task to another coding agent|reins\/SKILL\.md/);
  },

  async "onPermission allows, remembers, rewrites and denies, and an interrupt withdraws its request"(t, user) {
    const { session } = user;
    const requests = [];
    const turn = (answer, ...steps) => {
      user.onPermission = (request) => requests.push(request) && answer(request);
      return t.turn(session, [...steps, DONE]);
    };

    await turn(() => ({ decision: "allow" }), { write: { path: "allowed.txt", content: "new line\n" } });
    expect(requests).toMatchObject([
      {
        tool: "edit",
        displayName: "Edit allowed.txt",
        diff: expect.stringContaining("+new line"),
        input: { paths: [join(t.cwd, "allowed.txt")] },
      },
    ]);
    await turn(
      ({ input }) =>
        input.command.includes("denied")
          ? { decision: "deny", reason: "not-on-a-friday" }
          : { decision: "allow", input: { command: "touch rewritten" } },
      { shell: "touch denied" },
      { shell: "touch original" },
    );
    expect(t.modelSaw("not-on-a-friday")).toBe(t.able("denialReason"));
    await t.shows("rewriteInput", whether(t.has("rewritten")));

    if (t.inDepth) {
      const remember = ({ suggestions }) => ({ decision: "allow", remember: suggestions });
      const { of } = await turn(remember, { shell: "git notes list" }, { shell: "git notes" });
      expect(of("permission").map(({ decision, by }) => `${decision} by ${by}`)).toEqual([
        "allow by handler",
        "allow by rule",
      ]);
      await turn(() => ({ decision: "allow", input: { command: "touch forbidden" } }), { shell: "touch original" });
      const thrown = await turn(() => Promise.reject(new Error("The handler broke")), { shell: "touch thrown" });
      expect(thrown.result.denials).toMatchObject([
        { by: "handler", reason: expect.stringContaining("The handler broke") },
      ]);
    }

    user.onPermission = () => ({ decision: "deny", interrupt: true });
    const ended = await t.attempt(session, [{ shell: "touch ended" }, { text: "Still here", fault: "hang" }]);
    expect(ended.result.status).toBe("interrupted");

    const waiting = {};
    user.onPermission = ({ signal }) => new Promise((resolve) => Object.assign(waiting, { signal, resolve }));
    t.model.play([{ write: { path: "late.txt", content: "x\n" } }, { text: "Still here", fault: "hang" }]);
    const withdrawn = session.send("Go on.");
    await until(() => waiting.signal);
    await withdrawn.interrupt();
    expect(waiting.signal.aborted).toBe(true);
    waiting.resolve({ decision: "allow" });
    expect((await collect(withdrawn)).result).toMatchObject({ status: "interrupted", warnings: [] });
    await t.turn(session, [DONE]);
    expect(["allowed.txt", "denied", "original", "forbidden", "thrown", "ended", "late.txt"].filter(t.has)).toEqual([
      "allowed.txt",
    ]);
  },

  "passes a question to onQuestion, and declines it at once without an answer": (t, user) =>
    t.shows("questions", {
      async proof() {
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
      refusal: () => expect(user.warnings.join()).toContain("questions"),
    }),

  async "passes an MCP server's elicitation to onElicitation"(t, user) {
    const seen = [];
    user.onElicitation = (request) => seen.push(request) && { action: "accept", content: { name: "from-the-form" } };
    const script = [{ tool: { name: "mcp__probe__form", input: {} } }, DONE];
    await t.turn(user.session, script);
    await t.shows("elicitations", {
      async proof() {
        expect(seen).toMatchObject([
          { server: "probe", message: "Your name?", schema: { properties: { name: { type: "string" } } } },
        ]);
        expect(t.lastRequest().toolResults.at(-1)).toContain("from-the-form");
        user.onElicitation = () => ({ action: "decline" });
        await t.turn(user.session, script);
        expect(t.lastRequest().toolResults.at(-1)).toContain("decline");
      },
      refusal: () => expect([seen, user.warnings.join()]).toEqual([[], expect.stringContaining("elicitations")]),
    });
  },

  "passes a dialog of a declared kind to onDialog": (t, user) =>
    t.shows("dialogs", {
      async proof() {
        const { kind, steps = [DONE], options } = t.particulars.dialog;
        const seen = [];
        const onDialog = (request) => seen.push(request.kind) && { action: "cancel" };
        const session = await t.start({ ...options, dialogKinds: [kind], onDialog });
        await t.attempt(session, steps);
        await session.close();
        expect(seen).toEqual([kind]);
      },
      refusal: () => expect(user.warnings.join()).toContain("dialogs"),
    }),
};
