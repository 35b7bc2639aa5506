import { expect } from "vitest";
import { listModels } from "../../../src/index.ts";
import { failureOf } from "../../support/bench.ts";

const HELLO = [{ text: "Hello." }];

/** The request's settings, without the conversation and the tools. */
function settingsOf({ body }) {
  const {
    messages,
    input,
    contents,
    tools,
    system,
    instructions,
    systemInstruction,
    metadata,
    client_metadata,
    prompt_cache_key,
    ...rest
  } = body;
  return JSON.stringify([rest, messages?.map((message) => message.output_config)]);
}

export const controls = {
  async "uses the model that is given, and another after setModel"(t) {
    const [usual, other] = t.models;
    if (!t.can("model")) return expect((await failureOf(t.start({ model: other }))).code).toBe("unsupported");
    const session = await t.start({ model: other });
    expect((await t.turn(session, HELLO)).result.model).toBe(other);
    expect(other).toContain(t.lastRequest().model);
    if (!t.can("setModel")) return expect((await failureOf(session.setModel(usual))).code).toBe("unsupported");
    await session.setModel(usual);
    expect((await t.turn(session, HELLO)).result.model).toBe(usual);
    expect(usual).toContain(t.lastRequest().model);
  },

  async "passes effort and thinking on, or warns"(t) {
    const settings = async (options) => {
      const session = await t.start(options);
      const { result } = await t.turn(session, HELLO);
      await session.close();
      return { sent: settingsOf(t.lastRequest()), warnings: result.warnings.join() };
    };
    const low = await settings({ effort: "low", thinking: true });
    if (t.can("effort")) expect(low.sent).toContain('"low"');
    else expect(low.warnings).toContain("effort");
    if (t.can("thinking")) expect((await settings({ effort: "low", thinking: false })).sent).not.toBe(low.sent);
    else expect(low.warnings).toContain("reasoning");
  },

  async "replaces and extends the system prompt, also on a resume"(t) {
    const codeOf = async (options) => (await failureOf(t.start(options))).code;
    const long = `--system-marker ${"rule ".repeat(40_000)}last-rule`;
    const given = {};
    if (t.can("systemPrompt")) given.systemPrompt = long;
    else expect(await codeOf({ systemPrompt: long })).toBe("unsupported");
    if (t.can("appendSystemPrompt")) given.appendSystemPrompt = `appended-marker \${HOME} {env:HOME}`;
    else expect(await codeOf({ appendSystemPrompt: "x" })).toBe("unsupported");

    const first = await t.start(given);
    for (const _ of [1, 2]) {
      await t.turn(first, HELLO);
      for (const text of Object.values(given)) expect(t.lastRequest().raw.includes(text)).toBe(true);
    }
    await first.close();
    const changed = Object.fromEntries(Object.keys(given).map((key) => [key, `changed-${key}`]));
    await t.turn(await t.start({ resume: first.id, ...changed }), HELLO);
    for (const text of Object.values(changed)) expect(t.lastRequest().raw.includes(text)).toBe(true);
  },

  async "answers contextUsage and raw requests, and fails them once it has ended"(t) {
    const session = await t.start();
    await t.turn(session, [{ text: "Hello.", usage: { inputTokens: 1000 } }]);
    if (t.can("contextUsage")) {
      const { usedTokens, maxTokens } = await session.contextUsage();
      expect(usedTokens).toBeGreaterThanOrEqual(1000);
      expect(maxTokens).toBeGreaterThan(usedTokens);
    } else {
      expect((await failureOf(session.contextUsage())).code).toBe("unsupported");
    }
    const { control } = t.particulars;
    const request = typeof control === "function" ? control(session) : (control ?? ["any"]);
    if (control) expect(await session.control(...request)).toBeTypeOf("object");
    expect((await failureOf(session.control("no_such_method"))).code).toBe("unsupported");
    await t.turn(session, HELLO);
    await session.close();
    expect((await failureOf(session.control(...request))).code).toBe("session_closed");
    expect((await session.closed).code).toBe("session_closed");
  },

  async "switches to one of the agent's own modes"(t, session) {
    const switching = session.setMode({ native: t.particulars.nativeMode ?? "plan" });
    if (!t.can("nativeModes")) return expect((await failureOf(switching)).code).toBe("unsupported");
    await switching;
    await t.turn(session, [{ write: { path: "planned.txt", content: "x\n" } }, { text: "Tried." }]);
    expect(t.has("planned.txt")).toBe(false);
    expect((await failureOf(session.setMode({ native: "no-such-mode" }))).code).toBe("invalid_options");
    await session.setMode("allow-all");
    await t.turn(session, [{ write: { path: "planned.txt", content: "x\n" } }, { text: "Done." }]);
    expect(t.has("planned.txt")).toBe(true);
  },

  async "lists its models without calling a model"(t) {
    if (t.can("listModels")) {
      const models = await listModels(t.options());
      expect(models.length).toBeGreaterThan(1);
      expect(t.model.requests).toEqual([]);
      await t.turn(await t.start({ model: models.at(-1).id }), HELLO);
    } else {
      expect((await failureOf(listModels(t.options()))).code).toBe("unsupported");
    }
  },
};
