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

  async "answers contextUsage and raw requests"(t, session) {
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
  },

  async "lists its models without calling one, uses the one that is given, and another after setModel"(t) {
    const [usual, other] = t.models;
    const listed = t.can("listModels") ? await listModels(t.options()) : [];
    if (t.able("listModels")) expect([listed.length > 1, t.model.requests]).toEqual([true, []]);
    else expect((await failureOf(listModels(t.options()))).code).toBe("unsupported");

    if (!t.can("model")) return expect((await failureOf(t.start({ model: other }))).code).toBe("unsupported");
    const session = await t.start({ model: other });
    expect((await t.turn(session, HELLO)).result.model).toBe(other);
    expect(other).toContain(t.lastRequest().model);
    if (!t.can("setModel")) return expect((await failureOf(session.setModel(usual))).code).toBe("unsupported");
    await session.setModel(usual);
    expect((await t.turn(session, HELLO)).result.model).toBe(usual);
    expect(usual).toContain(t.lastRequest().model);
    await session.setModel(listed.at(-1).id);
    await t.turn(session, HELLO);
  },

  async "passes system prompts, effort and thinking on, also changed on a resume, and fails requests once closed"(t) {
    const codeOf = async (options) => (await failureOf(t.start(options))).code;
    const long = `--system-marker ${"rule ".repeat(40_000)}last-rule`;
    const given = {};
    if (t.can("systemPrompt")) given.systemPrompt = long;
    else expect(await codeOf({ systemPrompt: long })).toBe("unsupported");
    if (t.can("appendSystemPrompt")) given.appendSystemPrompt = `appended-marker \${HOME} {env:HOME}`;
    else expect(await codeOf({ appendSystemPrompt: "x" })).toBe("unsupported");

    const first = await t.start({ ...given, effort: "low", thinking: true });
    const warnings = [];
    for (const _ of [1, 2]) {
      warnings.push(...(await t.turn(first, HELLO)).result.warnings);
      for (const text of Object.values(given)) expect(t.lastRequest().raw.includes(text)).toBe(true);
    }
    const sent = settingsOf(t.lastRequest());
    if (t.can("effort")) expect(sent).toContain('"low"');
    else expect(warnings.join()).toContain("effort");
    await first.close();
    expect((await failureOf(first.control("any"))).code).toBe("session_closed");
    expect((await first.closed).code).toBe("session_closed");

    const changed = Object.fromEntries(Object.keys(given).map((key) => [key, `changed-${key}`]));
    await t.turn(await t.start({ resume: first.id, ...changed, effort: "low", thinking: false }), HELLO);
    for (const text of Object.values(changed)) expect(t.lastRequest().raw.includes(text)).toBe(true);
    if (t.can("thinking")) expect(settingsOf(t.lastRequest())).not.toBe(sent);
    else expect(warnings.join()).toContain("reasoning");
  },
};
