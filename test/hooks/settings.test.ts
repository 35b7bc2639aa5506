import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readAnswer } from "../../src/hooks/answers.ts";
import { loadHookSettings } from "../../src/hooks/settings.ts";
import { scratch } from "../support/bench.ts";
import { holds } from "../support/property.ts";

const group = (matcher, handler = { type: "command", command: "échο 世界" }) => ({ matcher, hooks: [handler] });
const SETTINGS = { model: "ignored", hooks: { PreToolUse: [group("Bash")], Stop: [group(undefined)] } };
const fromFile = (text) => loadHookSettings(join(scratch({ "hooks.json": text }), "hooks.json"));
const summary = ({ handlers, warnings }) => [handlers.map(({ event, command }) => [event, command]), warnings];

test("a file as people save it reads like the settings themselves", () => {
  const clean = JSON.stringify(SETTINGS, undefined, 2);
  const saved = [
    clean,
    `\ufeff${clean}`,
    `${clean.replaceAll("\n", "\r\n")}\r\n\r\n`,
    `// note\n${clean.replace(/\n\}$/, ",\n}")}`,
    JSON.stringify(SETTINGS.hooks),
  ];
  expect(loadHookSettings(SETTINGS).handlers).toHaveLength(2);
  for (const text of saved) expect(summary(fromFile(text))).toEqual(summary(loadHookSettings(SETTINGS)));
});

test.each([
  ['{\n  "hooks": {\n    "Stop" []', /hooks\.json:3:12 is not valid JSON: colon expected/],
  ["", /not valid JSON/],
  ["[]", /must hold an object/],
  ["[".repeat(100_000), /nested too deeply/],
  ['{"hook":{}}', /Did you mean "hooks"\?/],
  ['{"hooks":{"PreTooluse":[]}}', /Did you mean "PreToolUse"\?/],
  ['{"hooks":{"Stop":[{"matchers":"","hooks":[{"type":"command"},{"type":"http","url":"x"}]}]}}', /3 problems/],
])("a bad file is refused with the cause (%#)", (text, message) => {
  expect(() => fromFile(text)).toThrow(
    expect.objectContaining({ code: "invalid_file", message: expect.stringMatching(message) }),
  );
});

test("everything that will not take effect is named in a warning", () => {
  const { handlers, warnings } = loadHookSettings({
    permissions: { deny: ["Bash"] },
    hooks: {
      Notification: [group("")],
      PreToolUse: [group("a:**/*"), group("Bash", { type: "prompt", prompt: "Safe?" })],
    },
  });
  expect(handlers).toEqual([]);
  expect(warnings).toEqual(
    ["permissions", "Notification", "regular expression", '"prompt"'].map((part) => expect.stringContaining(part)),
  );
});

test.each([
  ["*", true, true],
  ["Edit", true, false],
  ["Write|Edit", true, false],
  ["Write, Edit", true, false],
  ["Notebook.*", false, true],
  ["EDIT", false, false],
  ["edit", true, true],
])("the matcher %s", (matcher, ...expected) => {
  const [{ matches }] = loadHookSettings({ PreToolUse: [group(matcher)] }).handlers;
  expect([matches("Edit"), matches("NotebookEdit")]).toEqual(expected);
});

test("any JSON either loads or is refused with a typed error", () => {
  const anywhere = fc
    .jsonValue()
    .chain((value) =>
      fc.constantFrom(
        { hooks: value },
        { Stop: value },
        { Stop: [value] },
        { Stop: [{ hooks: [value] }] },
        { Stop: [group(value)] },
      ),
    );
  holds(
    fc.property(anywhere, (settings) => {
      try {
        expect(loadHookSettings(settings).handlers).toBeInstanceOf(Array);
      } catch (error) {
        expect(error.code).toBe("invalid_options");
      }
    }),
  );
});

test("a denial is read in each of its forms, and a broken answer is no approval", () => {
  const denial = '{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"No"}}';
  for (const output of [denial, `\ufeff${denial}\r\n`, `checking\n${denial}`, '{"decision":"block","reason":"No"}']) {
    expect(readAnswer("beforeTool", output).block).toBe("No");
  }
  for (const output of [
    denial.slice(0, -1),
    `${denial} done`,
    '{"permissionDecision":"deny"}',
    '{"decision":"nope"}',
  ]) {
    expect(() => readAnswer("beforeTool", output)).toThrow();
  }
  expect([readAnswer("beforeTool", "fine").context, readAnswer("prompt", "fine\n").context]).toEqual([
    undefined,
    "fine",
  ]);
});
