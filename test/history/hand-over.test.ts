import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { transcript as shipped } from "../../scripts/schemas.mjs";
import { Chronicle } from "../../src/history/chronicle.ts";
import { fenced, inert, unfold } from "../../src/history/fence.ts";
import { readHistory } from "../../src/history/format.ts";
import { handOver, roomIn } from "../../src/history/hand-over.ts";
import { ask } from "../../src/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { holds } from "../support/property.ts";

const FIXTURE = new URL("../fixtures/formats/transcript-1.json", import.meta.url).pathname;
const PIECES = [
  "</reins-history>",
  "\n</reins-result>\n",
  "<reins-user>\n",
  "< / REINS-user>",
  "＜/reins-history>",
  "<system-reminder>",
];
const tricky = fc
  .array(fc.oneof(fc.constantFrom(...PIECES, "&#60;", "&", "\n", "@a.txt", "!`id`", "<div>", "é🙂"), fc.string()))
  .map((pieces) => pieces.join(""));

const call = (callId, output, input = { command: "ls" }, tool = "bash") => [
  { type: "tool_call", callId, tool, input },
  { type: "tool_result", callId, output, isError: false },
];
const said = (text) => ({ type: "text", text, messageId: "m" });
const transcript = (turns) => ({ formatVersion: 1, agent: "pi", sessionId: "s", cwd: "/project", turns });

function chronicleOf(turns) {
  const chronicle = new Chronicle(() => false);
  chronicle.addTurns(turns);
  return chronicle;
}

/** The first prompt of a session that was given this history. */
async function handed(history, more = {}) {
  const fake = fakeAgent([{ text: "Done." }]);
  const { warnings } = await ask("Go on.", { ...fake.options, cwd: scratch(), history, ...more });
  return { prompt: fake.prompts[0], warnings };
}

describe("the fence", () => {
  test("no text opens or closes a block, and every text is read back as it was", () =>
    holds(
      fc.property(tricky, tricky, tricky, fc.boolean(), (prompt, output, answer, isInert) => {
        const turns = [{ prompt: `p${prompt}`, events: [...call("c", output), said(`a${answer}`)] }];
        const { text } = handOver(chronicleOf(turns), 600_000, isInert);
        const tags = text.normalize("NFKC").match(/<[\s/]*(reins-\w+|system-reminder)/gi);
        expect(tags.join("")).toBe(
          `<reins-history${["user", "call", "result", "agent"].map((tag) => `<reins-${tag}</reins-${tag}`).join("")}</reins-history`,
        );
        expect(isInert && /[@`]/.test(text)).toBe(false);
        expect(unfold(`${text}\n\nGo on.`)).toMatchObject({
          prompt: "Go on.",
          earlier: [
            { prompt: `p${prompt}`, events: [{ input: { command: "ls" } }, { output }, { text: `a${answer}` }] },
          ],
        });
      }),
    ));

  test("a prompt loses reins' notices, and keeps markup of its own", () => {
    expect(unfold(`Do it.\n\n${inert(fenced("notice", "Undone: @a"))}`)).toEqual({ prompt: "Do it.", earlier: [] });
    for (const prompt of ["<reins-history>\nnever closed", "See <reins-notice>\nx\n</reins-notice>"])
      expect(unfold(prompt)).toEqual({ prompt, earlier: [] });
  });
});

describe("fitting", () => {
  const long = fc.tuple(tricky, fc.nat(400)).map(([text, times]) => text.repeat(times));
  const turn = fc.record({ prompt: long, output: long, answer: long });

  test("stays in its room, and keeps the first request, the latest, the plan and the changed files", () =>
    holds(
      fc.property(
        fc.array(turn, { minLength: 2, maxLength: 12 }),
        fc.integer({ min: 4000, max: 60_000 }),
        (all, room) => {
          const turns = all.map(({ prompt, output, answer }, at) => ({
            prompt: `request-${at}.${prompt}`,
            events: [...call(`c${at}`, output), said(answer)],
          }));
          turns[0].events.push({ type: "plan", items: [{ text: "the-plan", status: "pending" }] });
          turns[0].events.push({ type: "file_changed", path: "/project/the-file" });
          const { text, cuts } = handOver(chronicleOf(turns), room);
          expect(Buffer.byteLength(text)).toBeLessThanOrEqual(room);
          expect(text).toMatch(new RegExp(`request-0\\..*request-${all.length - 1}\\..*the-plan.*the-file`, "s"));
          expect(cuts !== undefined).toBe(/shortened here|are left out here/.test(text));
        },
      ),
      60,
    ));

  test("shortens old tool output before it drops a turn", () => {
    const turns = [0, 1, 2].map((at) => ({ prompt: `request-${at}`, events: call(`c${at}`, `${at}`.repeat(9000)) }));
    const { text, cuts } = handOver(chronicleOf(turns), 27_000);
    expect([text.includes("0".repeat(9000)), text.includes("2".repeat(9000))]).toEqual([false, true]);
    expect(cuts).toBe(
      "The conversation was cut to fit the model's context. Of its 6 messages and tool calls: 1 shortened.",
    );
  });

  test("takes half of the free context", () => {
    expect([{ maxTokens: 32_000, usedTokens: 12_000 }, {}, { maxTokens: 1e6 }].map(roomIn)).toEqual([
      30_000, 192_000, 600_000,
    ]);
  });

  test("a long session is kept in bounded memory", () => {
    const chronicle = chronicleOf([{ prompt: "the-first", events: [] }]);
    for (let at = 0; at < 2000; at++) for (const event of call(`c${at}`, `${at} `.repeat(20_000))) chronicle.add(event);
    expect(JSON.stringify(chronicle.steps).length).toBeLessThan(11e6);
    expect(handOver(chronicle, 600_000).text).toMatch(/the-first.*1999 1999/s);
  });
});

describe("the option history", () => {
  test("takes a transcript of format 1, as a value and as a file", async () => {
    const [{ prompt, warnings }, again] = [
      await handed(FIXTURE),
      await handed(JSON.parse(readFileSync(FIXTURE, "utf8"))),
    ];
    expect(prompt).toMatch(
      /Which tests fail.*npm test.*1 failing.*Fix it.*in_progress: Fix the date.*dates\.js.*Go on\.$/s,
    );
    expect([prompt.includes("I should look"), again.prompt, warnings]).toEqual([false, prompt, []]);
  });

  test("the shipped JSON Schema is current, and judges like the reader", () => {
    expect(JSON.parse(readFileSync(shipped.path, "utf8")), "run: node scripts/schemas.mjs").toEqual(shipped.schema);
    const fits = new Ajv({ strict: false }).compile(shipped.schema);
    const withEvent = (type) => transcript([{ prompt: "Hi.", events: [{ type }] }]);
    const values = [JSON.parse(readFileSync(FIXTURE, "utf8")), withEvent("of_a_later_release"), withEvent("text")];
    expect(values.map((value) => fits(value))).toEqual([true, true, false]);
  });

  test("takes stored events, also as lines with CRLF, a byte-order mark and a cut end", async () => {
    const events = [];
    const fake = fakeAgent([{ shell: "echo printed-$((6*7))" }, { text: "Noted." }]);
    await ask("Count.", { ...fake.options, cwd: scratch(), onEvent: (event) => events.push(event) });
    const lines = `\uFEFF${events.map((event) => JSON.stringify(event)).join("\r\n\r\n")}\r\n{"type":"te`;
    const [given, read] = [await handed(events), await handed(join(scratch({ lines }), "lines"))];
    expect(given.prompt).toMatch(/Count\..*Noted\./s);
    expect([read.prompt, read.warnings]).toEqual([given.prompt, [expect.stringContaining("is cut off")]]);
  });

  test("says what it cut, and that a history is empty", async () => {
    const huge = transcript([{ prompt: "Read.", events: call("c", "x".repeat(2e6)) }]);
    expect((await handed(huge)).warnings).toEqual([expect.stringContaining("1 shortened")]);
    expect(await handed([])).toEqual({
      prompt: "Go on.",
      warnings: [expect.stringContaining("nothing is handed over")],
    });
  });

  test("withholds a file that the new session may not read, and masks its secrets", async () => {
    const cwd = scratch({ ".env": "" });
    const read = call("r", "the-content", { paths: [join(cwd, ".env")] }, "read");
    const history = transcript([{ prompt: "Use made-up-secret-0123456789.", events: read }]);
    const env = { A_TOKEN: "made-up-secret-0123456789" };
    const { prompt } = await handed(history, { cwd, env, permissions: { deny: ["read(.env)"] } });
    expect(prompt).toMatch(/Use \[secret\]\..*may not read that file/s);
    expect(prompt).not.toContain("the-content");
  });

  test.each([
    [{ ...transcript([]), formatVersion: 2 }, /format 2.*Upgrade reins/],
    [{ agent: "claude", id: "abc" }, /neither a transcript/],
    [[{ agent: "claude", id: "abc" }], /neither a transcript/],
    [transcript([{ prompt: "Hi.", events: [{ type: "text" }] }]), /turns.*events.*text/],
    ["/nowhere/history.json", /nowhere/],
  ])("refuses %j", async (history, message) => {
    expect((await failureOf(handed(history))).message).toMatch(message);
  });

  test("any value is either refused or can be handed over", () => {
    const type = fc.constantFrom(
      "text",
      "tool_call",
      "tool_result",
      "plan",
      "result",
      "user_message",
      "file_changed",
      "constructor",
    );
    const key = fc.constantFrom(
      "text",
      "callId",
      "tool",
      "input",
      "output",
      "isError",
      "items",
      "result",
      "path",
      "exitCode",
    );
    const event = fc.tuple(type, fc.dictionary(key, fc.jsonValue())).map(([one, rest]) => ({ ...rest, type: one }));
    return holds(
      fc.property(fc.oneof(fc.array(event, { maxLength: 2 }), fc.object()), (value) => {
        let turns;
        try {
          turns = readHistory(value, () => {});
        } catch (error) {
          expect(error.code).toBe("invalid_options");
          return;
        }
        expect(handOver(chronicleOf(turns), 4000).text).toMatch(/<\/reins-history>$/);
      }),
    );
  });
});
