import { expect } from "vitest";
import { listModels } from "../../../src/index.ts";
import { failureOf } from "../../support/bench.ts";
import { isUnsupported } from "../../support/claims.ts";

const HELLO = [{ text: "Hello." }];

export const controls = {
  async "switches to one of the agent's own modes"(t, session) {
    const switching = () => session.setMode({ native: t.particulars.nativeMode ?? "plan" });
    await t.shows("nativeModes", {
      async proof() {
        await switching();
        await t.turn(session, [{ write: { path: "planned.txt", content: "x\n" } }, { text: "Tried." }]);
        expect(t.has("planned.txt")).toBe(false);
        expect((await failureOf(session.setMode({ native: "no-such-mode" }))).code).toBe("invalid_options");
        await session.setMode("allow-all");
        await t.turn(session, [{ write: { path: "planned.txt", content: "x\n" } }, { text: "Done." }]);
        expect(t.has("planned.txt")).toBe(true);
      },
      refusal: isUnsupported(switching),
    });
  },

  async "answers contextUsage and raw requests"(t, session) {
    await t.turn(session, [{ text: "Hello.", usage: { inputTokens: 1000 } }]);
    await t.shows("contextUsage", {
      async proof() {
        const { usedTokens, maxTokens } = await session.contextUsage();
        expect(usedTokens).toBeGreaterThanOrEqual(1000);
        expect(maxTokens).toBeGreaterThan(usedTokens);
      },
      refusal: isUnsupported(() => session.contextUsage()),
    });
    const { control } = t.particulars;
    const request = typeof control === "function" ? control(session) : (control ?? ["any"]);
    if (control) expect(await session.control(...request)).toBeTypeOf("object");
    expect((await failureOf(session.control("no_such_method"))).code).toBe("unsupported");
  },

  async "lists its models without calling one, and uses another after setModel"(t, session) {
    const [usual, other] = t.models;
    let listed = [];
    await t.shows("listModels", {
      async proof() {
        const before = t.model.requests.length;
        listed = await listModels(t.options());
        expect([listed.length > 1, t.model.requests.length]).toEqual([true, before]);
      },
      refusal: isUnsupported(() => listModels(t.options())),
    });
    await t.shows("setModel", {
      async proof() {
        for (const { id } of listed.slice(-1)) await session.setModel(id);
        if (t.inDepth) await t.turn(session, HELLO);
        for (const model of [other, usual]) {
          await session.setModel(model);
          expect((await t.turn(session, HELLO)).result.model).toBe(model);
          expect(model).toContain(t.lastRequest().model);
        }
      },
      refusal: isUnsupported(() => session.setModel(other)),
    });
  },
};
