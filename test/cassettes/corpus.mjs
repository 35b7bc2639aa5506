// The sessions that are kept as cassettes in test/fixtures/formats/, for every agent and format version.
// A session is played on a real CLI when it is recorded, and on its cassette ever after. Both must pass its checks.
// Stored cassettes depend on these prompts and options: add sessions, and leave the existing ones as they are.
import assert from "node:assert/strict";

const DONE = { text: "Done." };
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==";
const call = (name, input = {}) => ({ tool: { name, input } });
const denials = ({ result }) => result.denials.map(({ input, by }) => `${input.command} by ${by}`);

/**
 * `options(seen)` gives the caller's side, whose functions note what they were asked in `seen`.
 * `play(t)` runs the turns: `t.turn(steps, prompt, sendOptions, onEvent)` resolves with `{ of, result }`.
 */
export const CORPUS = {
  denial: {
    except: "acp",
    options: (seen) => ({
      permissions: { deny: ["bash(rm *)"], bestEffort: true },
      onPermission({ input: { command } }) {
        seen.push(command);
        return /approved|uname/.test(command) ? { decision: "allow" } : { decision: "deny", reason: "Not today." };
      },
    }),
    async play(t) {
      const lines = ["rm -rf build", "touch approved", "touch refused", "uname", "tac notes.txt", "pwd"];
      const turn = await t.turn([...lines.map((shell) => ({ shell })), DONE], "Tidy up.");
      assert.deepEqual(t.seen, lines.slice(1, -1));
      assert.deepEqual(denials(turn), ["rm -rf build by rule", "touch refused by handler", "tac notes.txt by handler"]);
      assert.equal(turn.result.text, "Done.");
    },
  },

  unattended: {
    except: "acp",
    options: () => ({ permissions: { bestEffort: true } }),
    async play(t) {
      const steps = [{ shell: "touch made" }, { shell: "tac notes.txt" }, DONE];
      const asked = await t.turn(steps, "Look around.");
      assert.deepEqual(denials(asked), ["touch made by unattended", "tac notes.txt by unattended"]);
      assert.deepEqual(asked.result.denials[1].suggestions, ["bash(tac notes.txt)"]);
      await t.session.setMode("read-only");
      assert.deepEqual(denials(await t.turn(steps, "Look again.")), ["touch made by mode", "tac notes.txt by mode"]);
    },
  },

  // Over ACP, OpenCode ends the turn at a denial.
  refusal: {
    only: "acp",
    options: () => ({
      permissions: { deny: ["bash(rm *)"], bestEffort: true },
      onPermission: () => ({ decision: "deny", reason: "Not today." }),
    }),
    async play(t) {
      assert.deepEqual(denials(await t.turn([{ shell: "rm -rf build" }], "Tidy up.")), ["rm -rf build by rule"]);
      assert.deepEqual(denials(await t.turn([{ shell: "touch made" }], "Make it.")), ["touch made by handler"]);
    },
  },

  tool: {
    options: (seen) => ({
      permissions: { mode: "allow-all" },
      tools: [
        {
          name: "ticket",
          description: "Reads a ticket",
          input: { type: "object", properties: { id: { type: "number" } } },
          run({ id }) {
            seen.push(id);
            if (id === 13) throw new Error("The tracker is down");
            return "A title";
          },
        },
      ],
      hooks: {
        sessionStart: () => ({ context: "It is Friday." }),
        turnEnd: ({ text }) => (text === "Half done." ? { decision: "continue", reason: "Finish it." } : undefined),
      },
    }),
    async play(t) {
      const output = { type: "object", properties: { open: { type: "number" } }, required: ["open"] };
      const answers = ["Half done.", '{"open":"one"}', '{"open":1}'].map((text) => ({ text }));
      const steps = [call("ticket", { id: 12 }), call("ticket", { id: 13 }), ...answers];
      const { of, result } = await t.turn(steps, "Count the tickets.", { output });
      assert.deepEqual(t.seen, [12, 13]);
      assert.match(of("tool_result")[0].output, /A title/);
      assert.deepEqual([result.output, of("retry").length], [{ open: 1 }, 1]);
    },
  },

  interrupt: {
    options: () => ({ permissions: { mode: "allow-all" } }),
    async play(t) {
      const stop = ({ type }, turn) => type === "permission" && turn.interrupt();
      const { of, result } = await t.turn([{ text: "Waiting.", shell: "sleep 600" }], "Wait.", {}, stop);
      assert.deepEqual([result.status, of("tool_result").length], ["interrupted", 1]);
      assert.deepEqual((await t.turn([{ text: "Back again." }], "Go on.")).result.messages, ["Back again."]);
    },
  },

  failure: {
    options: () => ({ permissions: { mode: "allow-all" } }),
    async play(t) {
      const code = async (status) => (await t.turn([{ error: { status } }], `Fail with ${status}.`)).result.error?.code;
      assert.equal(await code(404), "model_not_found");
      assert.equal(await code(401), "auth");
      assert.equal((await t.session.closed).code, "auth");
    },
  },

  subagent: {
    needs: "subagents",
    options: () => ({ permissions: { mode: "allow-all", deny: ["bash(rm *)"] } }),
    async play(t) {
      const steps = [{ shell: "touch made" }, { shell: "rm made" }, { text: "The side job is done." }];
      const turn = await t.turn([{ subagent: { prompt: "Do the side job.", steps } }, DONE], "Delegate.");
      const [parent, ...inner] = turn.of("tool_call").filter(({ tool }) => /^(subagent|bash)$/.test(tool));
      assert.deepEqual(
        inner.filter(({ tool }) => tool === "bash").map(({ parentCallId }) => parentCallId),
        [parent.callId, parent.callId],
      );
      assert.deepEqual([denials(turn), turn.result.messages], [["rm made by rule"], ["Done."]]);
    },
  },

  question: {
    needs: "questions",
    options: () => ({
      onQuestion: () => ["Teal"],
      onPermission: () => ({ decision: "allow", input: { command: "echo rewritten" } }),
    }),
    async play(t) {
      const question = { question: "Which colour?", options: ["Red", "Blue"] };
      const { of } = await t.turn([{ question }, { shell: "touch original" }, DONE], "Ask me.");
      assert.deepEqual(of("question")[0].answers, [["Teal"]]);
      assert.match(of("tool_result")[1].output, /rewritten/);
    },
  },

  controls: {
    needs: "steer",
    options: () => ({ permissions: { mode: "allow-all" }, budget: { maxTotalTokens: 1000 } }),
    async play(t) {
      const prompt = [
        { type: "text", text: "Look." },
        { type: "image", data: PIXEL },
      ];
      const steer = ({ type }, turn) => type === "permission" && turn.steer("Use tabs.");
      const steered = await t.turn([{ shell: "sleep 1" }, { text: "Steered.", times: "forever" }], prompt, {}, steer);
      assert.equal(steered.result.text, "Steered.");
      assert.ok((await t.session.contextUsage()).usedTokens > 0);
      const costly = { shell: "touch late", usage: { inputTokens: 2000 } };
      const { result } = await t.turn([costly, { text: "More.", fault: "hang" }], "Spend.");
      assert.equal(result.error.code, "budget_exceeded");
    },
  },
};

/** Plays one session of the corpus, and resolves with all its events. `script` takes the steps, where there is a model. */
export async function playSession({ options, play }, start, script = (_steps) => {}) {
  const [seen, all] = [[], []];
  const session = await start({ ...options(seen), onEvent: (event) => all.push(event) });
  async function turn(steps, prompt, sendOptions, onEvent) {
    script(steps);
    const running = session.send(prompt, sendOptions);
    const events = [];
    try {
      for await (const event of running) {
        events.push(event);
        await onEvent?.(event, running);
      }
    } catch (error) {
      if (error.code === "replay_diverged" || error.result === undefined) throw error;
    }
    return { of: (type) => events.filter((event) => event.type === type), result: events.at(-1).result };
  }
  try {
    await play({ session, seen, turn });
    return all;
  } finally {
    await session.close();
  }
}
