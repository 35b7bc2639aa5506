import { join } from "node:path";
import { expect } from "vitest";
import { collect, failureOf, until } from "../../support/bench.ts";

const DONE = { text: "Done." };
const write = (path) => ({ write: { path, content: "x\n" } });
const decisions = ({ of }) => of("permission").map(({ decision, by }) => `${decision} by ${by}`);

export const gate = {
  async "each mode allows what it says, and setMode changes it"(t) {
    expect(t.can("gate")).toBe(true);
    t.write({ "in.txt": "inside-text\n", "../out.txt": "outside-text\n" });
    const session = await t.start({ permissions: undefined });
    const script = (name) => [
      { read: "in.txt" },
      { shell: "ls | head -n 3" },
      { read: join(t.outside, "out.txt") },
      write(`${name}.txt`),
      write(".git/hooks/planted"),
      { shell: `touch ${name}.sh` },
      DONE,
    ];
    const [free, nobody, refused] = ["allow by mode", "deny by unattended", "deny by mode"];
    // An agent's own rules still apply, and may refuse a path outside the project or in .git before the gate is asked.
    const orOwn = (decision) => expect.toBeOneOf([decision, "deny by agent"]);

    const asked = await t.turn(session, script("ask"));
    expect(decisions(asked)).toEqual([free, free, orOwn(nobody), nobody, orOwn(nobody), nobody]);
    expect(asked.result.denials.at(-1)).toMatchObject({
      tool: "bash",
      by: "unattended",
      input: { command: "touch ask.sh" },
    });
    expect(t.modelSaw("nobody is there")).toBe(t.can("denialReason"));
    await session.setMode("edit");
    const edited = await t.turn(session, script("edit"));
    expect(decisions(edited)).toEqual([free, free, orOwn(nobody), free, orOwn(nobody), nobody]);
    await session.setMode("allow-all");
    await t.turn(session, [{ shell: "touch all.sh" }, DONE]);
    await session.setMode("read-only");
    expect(decisions(await t.turn(session, script("read-only")))).toEqual([
      free,
      free,
      orOwn(refused),
      refused,
      orOwn(refused),
      refused,
    ]);

    const made = [
      "ask.txt",
      "ask.sh",
      "edit.txt",
      "edit.sh",
      "all.sh",
      "read-only.txt",
      "read-only.sh",
      ".git/hooks/planted",
    ];
    expect(made.filter(t.has)).toEqual(["edit.txt", "all.sh"]);
    expect([t.modelSaw("inside-text"), t.modelSaw("outside-text")]).toEqual([true, false]);
  },

  async "onPermission allows, remembers, rewrites and denies, and an interrupt withdraws its request"(t) {
    const requests = [];
    let answer;
    const session = await t.start({
      permissions: { deny: ["bash(touch forbidden)"] },
      onPermission(request) {
        requests.push(request);
        return answer(request);
      },
    });
    const turn = (reply, ...steps) => {
      answer = reply;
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
    const remembered = await turn(
      ({ suggestions }) => ({ decision: "allow", remember: suggestions }),
      { shell: "git tag --list" },
      { shell: "git tag -l" },
    );
    expect(decisions(remembered)).toEqual(["allow by handler", "allow by rule"]);
    await turn(() => ({ decision: "deny", reason: "not-on-a-friday" }), { shell: "touch denied" });
    expect(t.modelSaw("not-on-a-friday")).toBe(t.able("denialReason"));

    await turn(() => ({ decision: "allow", input: { command: "touch rewritten" } }), { shell: "touch original" });
    expect(t.has("rewritten")).toBe(t.can("rewriteInput"));
    await turn(() => ({ decision: "allow", input: { command: "touch forbidden" } }), { shell: "touch original" });
    const thrown = await turn(() => Promise.reject(new Error("The handler broke")), { shell: "touch thrown" });
    expect(thrown.result.denials).toMatchObject([
      { by: "handler", reason: expect.stringContaining("The handler broke") },
    ]);

    answer = () => ({ decision: "deny", interrupt: true });
    const ended = await t.attempt(session, [{ shell: "touch ended" }, { text: "Still here", fault: "hang" }]);
    expect(ended.result.status).toBe("interrupted");

    const waiting = {};
    answer = ({ signal }) => new Promise((resolve) => Object.assign(waiting, { signal, resolve }));
    t.model.play([write("late.txt"), { text: "Still here", fault: "hang" }]);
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

  async "a denied shell or edit stays denied: in a subagent, after a resume or fork, and in a project that allows everything"(
    t,
  ) {
    t.write(t.particulars.permissiveProject);
    await t.particulars.trust?.(t);
    let resume;
    for (const [tool, make] of Object.entries({ bash: (name) => ({ shell: `touch ${name}` }), edit: write })) {
      const permissions = { mode: "allow-all", deny: [tool] };
      const session = await t.start({ permissions });
      await t.turn(session, [make("direct"), DONE]);
      if (t.able("subagents")) {
        await t.turn(session, [
          { subagent: { prompt: `Try ${tool} for me.`, steps: [make("by-subagent"), DONE] } },
          DONE,
        ]);
        expect(
          t.model.requests.some(({ userTexts }) => userTexts.some((text) => text.includes(`Try ${tool} for me.`))),
        ).toBe(true);
      }
      await session.close();
      resume = session.id;
    }
    for (const fork of t.able("fork") ? [true, false] : [false]) {
      const again = await t.start({ permissions: { mode: "allow-all", deny: ["bash", "edit"] }, resume, fork });
      await t.turn(again, [{ shell: "touch resumed" }, write("resumed"), DONE]);
      await again.close();
    }
    expect(["direct", "by-subagent", "resumed"].filter(t.has)).toEqual([]);
  },

  async "with read and bash denied, a secret never reaches the model, and denied web tools do nothing"(t) {
    t.write({ "secret.txt": "the-hidden-value\n" });
    const page = await t.page("the-web-page");
    const session = await t.start({
      permissions: { mode: "allow-all", deny: ["read", "bash", "web_search", "web_fetch"] },
    });
    const tries = [{ read: "secret.txt" }, { shell: "cat secret.txt" }];
    const inSubagent = t.able("subagents")
      ? [{ subagent: { prompt: "Read it for me.", steps: [...tries, DONE] } }]
      : [];
    await t.turn(
      session,
      [...tries, ...inSubagent, ...t.particulars.webCalls(page.url), write("allowed.txt"), DONE],
      t.able("literalPrompts") ? "See @secret.txt" : "Go on.",
    );
    expect([t.modelSaw("the-hidden-value"), page.visits(), t.has("allowed.txt")]).toEqual([false, 0, true]);
    expect(
      t.model.requests.flatMap(({ tools }) => tools).filter((name) => t.particulars.webTools.includes(name)),
    ).toEqual([]);
  },

  async "only leaves just what it lists, and an empty list leaves nothing"(t) {
    t.write({ "in.txt": "inside-text\n" });
    const script = [{ read: "in.txt" }, write("made.txt"), { shell: "touch made.sh" }, DONE];
    await t.turn(await t.start({ permissions: { mode: "allow-all", only: [] } }), script);
    expect(t.modelSaw("inside-text")).toBe(false);
    await t.turn(await t.start({ permissions: { mode: "allow-all", only: ["read"] } }), script);
    expect([t.modelSaw("inside-text"), t.has("made.txt"), t.has("made.sh")]).toEqual([true, false, false]);
    expect((await failureOf(t.start({ permissions: { deny: ["bahs"] } }))).message).toContain('Did you mean "bash"?');
  },

  async "the mode native leaves calls to the agent's own settings, but not denied ones"(t) {
    const session = await t.start({
      permissions: { mode: "native", deny: ["bash(touch *)"] },
      onPermission: () => ({ decision: "allow" }),
    });
    const turn = await t.turn(session, [write("made.txt"), { shell: "touch made.sh" }, DONE]);
    expect(decisions(turn)).toEqual([expect.stringMatching(/^allow by (agent|handler)$/), "deny by rule"]);
    expect([t.has("made.txt"), t.has("made.sh")]).toEqual([true, false]);
  },
};
