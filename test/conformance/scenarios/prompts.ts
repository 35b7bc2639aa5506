import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import * as z from "zod";
import { collect, failureOf, until } from "../../support/bench.ts";
import { isUnsupported, whether } from "../../support/claims.ts";
import { png } from "../../support/images.ts";

const FINDINGS = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "array",
  items: { $ref: "#/$defs/finding" },
  $defs: {
    finding: {
      type: "object",
      properties: { line: { type: "integer" }, hint: { type: "string" } },
      required: ["line"],
    },
  },
};

export const prompts = {
  async "gives a checked value, repairs a wrong one, and fails on prose"(t, session) {
    const output = z.object({ verdict: z.enum(["pass", "fail"]) });
    const judge = () => t.turn(session, [{ text: '{"verdict":"pass"}' }], "Judge.", { output });
    await t.shows("output", {
      async proof() {
        expect((await judge()).result.output).toEqual({ verdict: "pass" });
        expect(t.modelSaw('"enum":["pass","fail"]')).toBe(true);
      },
      refusal: isUnsupported(judge),
    });
    if (!t.inDepth) return;

    const steps = [{ text: '[{"line":"seven"}]' }, { text: 'Here:\n```json\n[{"line":7}]\n```' }];
    const repaired = await t.turn(session, steps, "Review.", { output: FINDINGS });
    expect(repaired.result).toMatchObject({ output: [{ line: 7 }], usage: { inputTokens: 200 } });
    expect(repaired.of("retry")).toMatchObject([{ code: "invalid_output", attempt: 1 }]);
    expect(t.lastRequest().userTexts.join()).toContain("/0/line: must be integer");

    const prose = await t.attempt(session, [{ text: "Looks fine.", times: "forever" }], "Again.", { output: FINDINGS });
    expect(prose.error).toMatchObject({ code: "invalid_output", result: { usage: { inputTokens: 300 } } });
    expect(prose.result).not.toHaveProperty("output");
    expect((await t.turn(session, [{ text: "Plain again." }])).result).not.toHaveProperty("output");
  },

  async "shows the model images, and takes steering during a turn"(t, session) {
    writeFileSync(join(t.outside, "shot.png"), png(200));
    const prompt = [
      { type: "text", text: "/compare these" },
      { type: "image", path: join(t.outside, "shot.png") },
      { type: "image", data: png(100) },
    ];
    await t.shows("images", {
      async proof() {
        await t.turn(session, [{ text: "Seen." }], prompt);
        for (const told of ["/compare these", png(200).toString("base64"), png(100).toString("base64")])
          expect(t.lastRequest().raw).toContain(told);
      },
      refusal: isUnsupported(() => session.send(prompt)),
    });

    t.model.play([
      { shell: "touch begun; until [ -e go ]; do sleep 0.05; done" },
      { text: "Steered.", times: "forever" },
    ]);
    const before = t.model.requests.length;
    const turn = session.send("Work.");
    await until(() => t.has("begun"));
    const steering = turn.steer("/use-tabs @instead");
    await steering.catch(() => {});
    t.write({ go: "" });
    expect((await collect(turn)).result).toMatchObject({ status: "completed", text: "Steered." });
    await t.shows("steer", {
      // It came with the very next request, and not as a prompt of its own.
      proof: () =>
        expect(t.model.requests.slice(before).map(({ raw }) => raw.includes("/use-tabs @instead"))).toEqual([
          false,
          true,
        ]),
      refusal: isUnsupported(() => steering),
    });
    if (!t.able("steer")) return;
    expect((await failureOf(turn.steer("Too late."))).code).toBe("turn_ended");

    // However close to its start or its end, the turn answers the text, and the next turn knows nothing of it.
    for (const moment of t.inDepth ? ["start", "text_delta", "text", "usage"] : ["start", "text"]) {
      t.model.play([{ text: "One two three.", times: "forever", delayMs: 5 }]);
      const racing = session.send("Race.");
      let steered = moment === "start" ? racing.steer(`steer-at-${moment}.`) : undefined;
      await collect(racing, ({ type }) => {
        if (type === moment) steered ??= racing.steer(`steer-at-${moment}.`).catch((error) => error.code);
      });
      expect([moment, t.lastRequest().raw.includes(`steer-at-${moment}.`)]).toEqual([
        moment,
        (await steered) !== "turn_ended",
      ]);
      expect((await t.turn(session, [{ text: "Next." }])).result.messages).toEqual(["Next."]);
    }
  },

  // It comes late on the shared session, whose history it makes long.
  async "sends a prompt as literal text, unless it may be expanded"(t, session) {
    t.write({ "note.txt": "contents-of-the-note" });
    const long = `--${"long prompt ".repeat(20_000)}end`;
    async function arrives(prompt) {
      expect((await t.turn(session, [{ text: "Taken." }], prompt)).result.text).toBe("Taken.");
      expect(t.lastRequest().userTexts.some((text) => text.includes(prompt))).toBe(true);
    }
    const refused = { code: "unsupported", message: expect.stringContaining('"expand"') };
    for (const prompt of ["/greet", "/help", "Look at @note.txt now"]) {
      await t.shows("literalPrompts", {
        proof: () => arrives(prompt),
        refusal: async () => expect((await t.attempt(session, [], prompt)).error).toMatchObject(refused),
      });
    }
    await arrives("!touch ran");
    expect([t.has("ran"), t.modelSaw("contents-of-the-note"), t.modelSaw("prompt-of-the-command")]).toEqual([
      false,
      false,
      false,
    ]);

    const { result } = await t.turn(session, [{ text: "Taken." }], "/greet", { expand: true });
    await t.shows("expand", whether(t.modelSaw("prompt-of-the-command")));
    expect(result.warnings).toHaveLength(t.able("expand") ? 0 : 1);
    await arrives(long);
  },
};
