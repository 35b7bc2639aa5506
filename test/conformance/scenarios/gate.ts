import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { listenOnLoopback } from "../../../src/wire/loopback.ts";
import { failureOf } from "../../support/bench.ts";
import { isUnsupported, whether } from "../../support/claims.ts";

const DONE = { text: "Done." };
const write = (path) => ({ write: { path, content: "x\n" } });
const decisions = ({ of }) => of("permission").map(({ decision, by }) => `${decision} by ${by}`);

const [free, nobody, refused] = ["allow by mode", "deny by unattended", "deny by mode"];
// An agent's own rules still apply, and may refuse a path outside the project or in .git before the gate is asked.
const orOwn = (decision) => expect.toBeOneOf([decision, "deny by agent"]);

/** A web page on loopback that counts its visits. */
async function webPage(text) {
  let visits = 0;
  const server = await listenOnLoopback(async (_request, response) => {
    visits++;
    response.writeHead(200, { "content-type": "text/plain" }).end(text);
  });
  onTestFinished(server.close);
  return { url: server.url, visits: () => visits };
}

export const gate = {
  async "every kind of call passes the gate, whose mode setMode changes"(t, session) {
    t.write({ "in.txt": "inside-text\n", "../out.txt": "outside-text\n" });
    await t.shows("gate", {
      async proof() {
        await session.setMode("ask");
        const outside = { read: join(t.outside, "out.txt") };
        const asked = await t.turn(session, [
          { read: "in.txt" },
          outside,
          write("ask.txt"),
          { shell: "touch ask.sh" },
          DONE,
        ]);
        await session.setMode("edit");
        await t.turn(session, [write("edit.txt"), DONE]);
        await session.setMode("allow-all");
        expect(decisions(asked)).toEqual([free, orOwn(nobody), nobody, nobody]);
        expect(asked.result.denials.at(-1)).toMatchObject({ tool: "bash", input: { command: "touch ask.sh" } });
        expect(["ask.txt", "ask.sh", "edit.txt"].filter(t.has)).toEqual(["edit.txt"]);
        expect([t.modelSaw("inside-text"), t.modelSaw("outside-text")]).toEqual([true, false]);
      },
      refusal: isUnsupported(() => session.setMode("ask")),
    });
    await t.shows("denialReason", whether(t.modelSaw("nobody is there")));
  },

  async "with read and bash denied, a secret never reaches the model, and denied web tools do nothing"(t) {
    t.write({ "secret.txt": "the-hidden-value\n" });
    const page = await webPage("the-web-page");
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

export const gateInDepth = {
  async "each mode allows what it says, and setMode changes it"(t) {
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

    const asked = await t.turn(session, script("ask"));
    expect(decisions(asked)).toEqual([free, free, orOwn(nobody), nobody, orOwn(nobody), nobody]);
    expect(asked.result.denials.at(-1)).toMatchObject({
      tool: "bash",
      by: "unattended",
      input: { command: "touch ask.sh" },
    });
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

  async "only leaves just what it lists, and an empty list leaves nothing"(t) {
    t.write({ "in.txt": "inside-text\n" });
    const script = [{ read: "in.txt" }, write("made.txt"), { shell: "touch made.sh" }, DONE];
    await t.turn(await t.start({ permissions: { mode: "allow-all", only: [] } }), script);
    expect(t.modelSaw("inside-text")).toBe(false);
    await t.turn(await t.start({ permissions: { mode: "allow-all", only: ["read"] } }), script);
    expect([t.modelSaw("inside-text"), t.has("made.txt"), t.has("made.sh")]).toEqual([true, false, false]);
    expect((await failureOf(t.start({ permissions: { deny: ["bahs"] } }))).message).toContain('Did you mean "bash"?');
  },
};
