import { expect } from "vitest";
import { failureOf } from "../../support/bench.ts";
import { isUnsupported } from "../../support/claims.ts";

const SPENT = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100, reasoningTokens: 30 };
const REPORTED = { inputTokens: 1000, cachedInputTokens: 400, outputTokens: 100 };
const UNKNOWN_ID = "0b6f6c1e-52d4-4c0a-9a57-3f1d2e8c7b90";
const DONE = { text: "Done." };
const PROMPTS = {
  systemPrompt: `--system-marker ${"rule ".repeat(40_000)}last-rule`,
  appendSystemPrompt: `appended-marker \${HOME} {env:HOME}`,
};
const tool = (name) => ({ name, description: `The ${name}`, input: { type: "object" }, run: () => `${name}-has-run` });
const tries = [{ shell: "touch tried" }, { write: { path: "tried", content: "x\n" } }];

/** The request's settings, without the conversation and the tools. */
function settingsOf({ body }) {
  const told =
    /^(messages|input|contents|tools|system|instructions|systemInstruction|(client_)?metadata|prompt_cache_key)$/;
  const rest = Object.entries(body).filter(([key]) => !told.test(key));
  return JSON.stringify([rest, body.messages?.map((message) => message.output_config)]);
}

/** A closed session of two turns that had every setting. */
export async function conversation(t) {
  const beforeAny = await failureOf(t.start({ continueLast: true }));
  const prompts = Object.entries(PROMPTS).filter(([name]) => t.able(name));
  const prices = { [t.models[1]]: { inputUsdPerMillion: 1, outputUsdPerMillion: 10 } };
  const model = t.able("model") ? { model: t.models[1], prices } : {};
  const settings = { ...Object.fromEntries(prompts), effort: "low", thinking: true, tools: [tool("old")] };
  const session = await t.start({ ...settings, ...model });
  const one = await t.turn(session, [{ text: "Noted-alpha.", usage: SPENT }], "The word is quince.");
  const two = await t.turn(session, [{ text: "Noted-beta.", usage: SPENT }], "Which word?");
  await session.close();
  return { session, model, beforeAny, results: [one.result, two.result], requests: [...t.model.requests] };
}

/** Takes the conversation up again, for a turn that must know it and count only itself. */
async function takeUp(t, first, options) {
  const session = await t.start({ ...first.model, ...options });
  const { id } = session;
  const { of, result } = await t.turn(session, [{ text: "Still quince.", usage: SPENT }], "And now?");
  expect([id === first.session.id, result.sessionId]).toEqual([!options.fork, id]);
  expect(t.lastRequest().raw).toMatch(/quince[\s\S]*Noted-beta/);
  expect(of("text").map(({ text }) => text)).toEqual(["Still quince."]);
  expect(Object.values(result.usage.byModel)).toMatchObject([REPORTED]);
  expect(result.usage).toMatchObject({ ...REPORTED, costUsd: expect.closeTo(first.results[0].usage.costUsd, 9) });
  return session;
}

export const history = {
  async "remembers, counts usage for each turn alone, and fails requests once closed"(t, first) {
    expect(first.requests.at(-1).raw).toMatch(/quince[\s\S]*Noted-alpha/);
    expect(first.session.usage).toMatchObject({ inputTokens: 2000, outputTokens: 200 });
    for (const { usage } of first.results) {
      expect(usage).toMatchObject({ ...REPORTED, costUsd: expect.closeTo(first.results[0].usage.costUsd, 9) });
      expect([Object.values(usage.byModel), usage.costUsd > 0]).toMatchObject([[REPORTED], true]);
      await t.shows("cost", {
        proof: () => expect(usage.costSource).toBe("reported"),
        refusal: () => expect(usage.costSource).toBe("estimated"),
      });
    }
    expect((await failureOf(first.session.control("any"))).code).toBe("session_closed");
    expect((await first.session.closed).code).toBe("session_closed");
  },

  async "passes the model, the system prompts and the effort on"(t, { requests, results }) {
    await t.shows("model", {
      proof: () => expect([results[0].model, t.models[1].includes(requests[0].model)]).toEqual([t.models[1], true]),
      refusal: isUnsupported(() => t.start({ model: t.models[1] })),
    });
    for (const [name, text] of Object.entries(PROMPTS)) {
      await t.shows(name, {
        proof: () => expect(requests.map(({ raw }) => raw.includes(text))).toEqual([true, true]),
        refusal: isUnsupported(() => t.start({ [name]: text })),
      });
    }
    await t.shows("effort", {
      proof: () => expect(settingsOf(requests[1])).toContain('"low"'),
      refusal: () => expect(results[0].warnings.join()).toContain("effort"),
    });
  },

  async "resumes with other system prompts, other tools and no thinking"(t, first) {
    const resume = first.session.id;
    const changed = Object.keys(PROMPTS).flatMap((name) => (t.able(name) ? [[name, `changed-${name}`]] : []));
    const settings = { ...Object.fromEntries(changed), effort: "low", thinking: false };
    await t.shows("resume", {
      async proof() {
        expect((await failureOf(t.start({ resume: UNKNOWN_ID }))).code).toBe("session_not_found");
        const session = await takeUp(t, first, { resume, ...settings, tools: [tool("old"), tool("fresh")] });
        for (const [, text] of changed) expect(t.lastRequest().raw.includes(text)).toBe(true);
        await t.shows("thinking", {
          proof: () => expect(settingsOf(t.lastRequest())).not.toBe(settingsOf(first.requests[1])),
          refusal: () => expect(first.results[0].warnings.join()).toContain("reasoning"),
        });
        const calls = ["old", "fresh"].map((name) => ({ tool: { name, input: {} } }));
        const { of } = await t.turn(session, [{ calls }, DONE]);
        await session.close();
        const outcomes = of("tool_result").map(({ tool, isError }) => `${tool} ${isError}`);
        expect(outcomes.sort()).toEqual(["fresh false", "old false"]);
        expect(["old-has-run", "fresh-has-run"].map(t.modelSaw)).toEqual([true, true]);
      },
      refusal: isUnsupported(() => t.start({ resume })),
    });
  },

  async "continues the latest session, and what is now denied stays denied in a project that allows everything"(
    t,
    first,
  ) {
    await t.shows("continueLast", {
      async proof() {
        expect(first.beforeAny.code).toBe("session_not_found");
        t.write(t.particulars.permissiveProject);
        await t.particulars.trust?.(t);
        const permissions = { mode: "allow-all", deny: ["bash", "edit"] };
        const session = await takeUp(t, first, { continueLast: true, permissions });
        const inSubagent = t.able("subagents")
          ? [{ subagent: { prompt: "Try for me.", steps: [...tries, DONE] } }]
          : [];
        await t.turn(session, [...tries, ...inSubagent, DONE]);
        await session.close();
        expect(t.has("tried")).toBe(false);
      },
      refusal: () => expect(first.beforeAny.code).toBe("unsupported"),
    });
  },

  async "forks, and an empty list of tools leaves none"(t, first) {
    t.write({ "in.txt": "inside-text\n" });
    const permissions = { mode: "allow-all", only: [] };
    const forked = { resume: first.session.id, fork: true };
    let session;
    await t.shows("fork", {
      async proof() {
        session = await takeUp(t, first, { ...forked, permissions });
      },
      refusal: isUnsupported(() => t.start(forked)),
    });
    await t.turn(session ?? (await t.start({ permissions })), [{ read: "in.txt" }, ...tries, DONE]);
    expect([t.modelSaw("inside-text"), t.has("tried")]).toEqual([false, false]);
  },
};
