import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { differences } from "../../src/cassettes/compare.ts";
import { restore } from "../../src/cassettes/privacy/placeholders.ts";
import { scrub } from "../../src/cassettes/privacy/scrub.ts";
import { findLeaks } from "../../src/testing/index.ts";
import { scratch } from "../support/bench.ts";
import { holds } from "../support/property.ts";

const HOME = ["", "home", "quillfeather"].join("/");
const KEY = 'key"0123456789abcdef';
const machine = (home, user) => ({
  paths: { cwd: [`${home}/my project`], home: [home], tmp: ["/tmp"] },
  names: { user: [user], host: [] },
  secrets: [KEY],
});
const [HERE, THERE] = [machine(HOME, "quillfeather"), machine("/home/you", "you")];
const scrubbed = (values, from = HERE) =>
  scrub(
    values.map((value) => ({ kind: "frame", value })),
    from,
  ).map(({ value }) => value);

test("replaces in keys and values at any depth, in every spelling, and a replay puts its own in place", () => {
  const frame = (home, user, key) => ({
    [`${home}/my project`]: [{ deep: [`file://${home}/my%20project/a`, `${home.replaceAll("/", "-")}-my-project`] }],
    text: `${user} ${JSON.stringify({ key })} /tmp/a /tmpfile {{reins.cwd}}`,
  });
  const [safe] = scrubbed([frame(HOME, "quillfeather", KEY)]);
  expect(JSON.stringify(safe)).not.toMatch(/quill|project|0123|\/tmp\//);
  expect(restore(safe, THERE)).toEqual(frame("/home/you", "you", "[secret]"));
  expect(differences(safe, frame("/home/you", "someone", "other"), THERE)).toEqual([]);
  expect(differences(safe, frame("/home/me", "you", KEY), THERE)).not.toEqual([]);
});

test("a short name is replaced only where it stands alone", () => {
  expect(scrubbed(["max: max_tokens, maximum"], machine("/home/you", "max"))).toEqual([
    "{{reins.user}}: max_tokens, maximum",
  ]);
});

test("finds secrets that nobody named, by their shape or their key, but leaves a tool's own input alone", () => {
  const token = `ghp_${"a1".repeat(18)}`;
  expect(
    scrubbed([
      { account: { email: "a@example.com" }, input: { email: "b@example.com" }, text: `a@example.com ${token}` },
    ]),
  ).toEqual([{ account: { email: "[secret]" }, input: { email: "b@example.com" }, text: "[secret] [secret]" }]);
});

test("however a text is cut into deltas, also with another stream between, nothing private is left", () => {
  const text = `I am quillfeather, and keep ${KEY} in ${HOME}/my project/.env`;
  const cuts = fc.uniqueArray(fc.nat(text.length), { maxLength: 40 }).map((at) => [0, ...at.sort((a, b) => a - b)]);
  holds(
    fc.property(cuts, fc.boolean(), (at, shared) => {
      const frames = at.flatMap((start, index) => [
        { own: true, delta: text.slice(start, at[index + 1]) },
        ...(shared ? [{ delta: "~" }] : []),
      ]);
      const joined = scrubbed(frames)
        .flatMap(({ own, delta }) => (own ? delta : []))
        .join("");
      expect(joined).toBe("I am {{reins.user}}, and keep [secret] in {{reins.cwd}}/.env");
    }),
  );
});

test("the hygiene check finds each shape by its line, also across deltas, and passes what is harmless", async () => {
  const key = `sk-${"a1".repeat(15)}`;
  const lines = [
    "{{reins.home}}/home/x /home/user/a a@example.com git@github.com reins@0.1.0 /tmp/notes.txt",
    `${HOME}/a`,
    ["/tmp", "build-x8Yq2c", "a"].join("/"),
    ["someone", "company.com"].join("@"),
    JSON.stringify({ delta: ` ${key.slice(0, 9)}` }),
    JSON.stringify({ delta: key.slice(9) }),
    "our own word",
  ];
  const path = join(scratch({ file: lines.join("\n") }), "file");
  expect((await findLeaks(path, { secrets: ["own word"] })).map(({ line, kind }) => `${line} ${kind}`)).toEqual([
    "2 home directory",
    "3 temporary directory",
    "4 email address",
    "5 credential",
    "7 credential",
  ]);
});

test("a view of a command's output keeps no part of a secret at either end", () => {
  const text = `${KEY.slice(5)} between ${KEY.slice(0, 9)}`;
  const [{ value }] = scrub([{ kind: "event", value: { type: "tool_output", text, isView: true } }], HERE);
  expect(value.text).toBe(" between ");
});
