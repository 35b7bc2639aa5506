import fc from "fast-check";
import { expect, test } from "vitest";
import { suggestRules } from "../../src/policy/suggest.ts";
import { holds } from "../support/property.ts";
import { exceptions, judge, project } from "./policy-bench.ts";

/** Ways of running `inner` from a line that also runs `npm test`. */
const NESTINGS = [
  (inner) => `npm test; ${inner}`,
  (inner) => `${inner} && npm test`,
  (inner) => `npm test || ${inner}`,
  (inner) => `npm test | ${inner}`,
  (inner) => `npm test & ${inner}`,
  (inner) => `npm test\n${inner}`,
  (inner) => `npm test $( ${inner} )`,
  (inner) => `npm test "$( ${inner} )"`,
  (inner) => `npm test <( ${inner} )`,
  (inner) => `npm test <<< "$( ${inner} )"`,
  (inner) => `( ${inner} )`,
  (inner) => `{ ${inner}; }`,
  (inner) => `if npm test; then ${inner}; fi`,
  (inner) => `for n in 1; do ${inner}; done`,
  (inner) => `bash -c '${inner.replaceAll("'", "'\\''")}'`,
];
const nested = (command) =>
  fc
    .array(fc.constantFrom(...NESTINGS), { maxLength: 4 })
    .map((steps) => steps.reduce((inner, step) => step(inner), command));

test("a line is allowed when every command in it is, and only then", async () => {
  const { shell } = judge({ allow: ["bash(npm test *)"] });
  await holds(
    fc.asyncProperty(nested("npm test --quiet"), async (line) => void expect(await shell(line)).toBe("allow")),
  );
  await holds(fc.asyncProperty(nested("touch x"), async (line) => void expect(await shell(line)).toBe("ask")));
  await holds(fc.asyncProperty(nested("npm test > x"), async (line) => void expect(await shell(line)).toBe("ask")));
});

test("a line is denied when any command in it is, and only then", async () => {
  const { shell } = judge({ mode: "allow-all", deny: ["bash(rm *)"] });
  await holds(fc.asyncProperty(nested("rm -f x"), async (line) => void expect(await shell(line)).toBe("deny")));
  await holds(fc.asyncProperty(nested("touch rm"), async (line) => void expect(await shell(line)).toBe("allow")));
});

test("any text gets a decision, and a denial beats an equal allow", async () => {
  const places = project();
  const { shell } = judge({ allow: ["bash(rm *)"], deny: ["bash(rm *)"] }, places);
  const piece = fc.oneof(
    fc.constantFrom(..."$(){}[]<>|&;'\"`\\*?#~= \n", "rm ", "$(", "if ", "<<"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  await holds(
    fc.asyncProperty(
      fc.array(piece, { maxLength: 12 }),
      async (pieces) => void expect(await shell(`rm ${pieces.join("")}`)).not.toBe("allow"),
    ),
    2000,
  );
  expect(await shell(`${"$(".repeat(20_000)}ls${")".repeat(20_000)}`)).toBe("deny");
});

test("an allow pattern matches whole words", async () => {
  const { shell } = judge({ allow: ["bash(npm test *)", "bash(make)", "Bash(git commit:*)", "bash(CI=1 cargo t*)"] });
  const allowed = [
    "npm test",
    "npm  'test' -- -u",
    "npm test 2>&1 | tail -5",
    "npm test >/dev/null",
    "make",
    "git commit -m 'a; b'",
    "CI=1 cargo test",
    'npm test "$NAME"',
  ];
  expect(await exceptions(shell, "allow", allowed)).toEqual([]);
  const asked = [
    "npm testx",
    "npm run test",
    "./npm test",
    "make all",
    "NODE_OPTIONS=-r./x npm test",
    "npm $X",
    "cd / && npm test",
    "npm test < /etc/passwd",
    "npm test 'open",
    "cargo test",
  ];
  expect(await exceptions(shell, "ask", asked)).toEqual([]);
});

test("a deny pattern sees through spelling, wrappers and flags", async () => {
  const { shell } = judge({ mode: "allow-all", deny: ["bash(git push *)", "bash(rm -rf *)"] });
  const denied = [
    ...[
      "git push",
      "/usr/bin/git push",
      "\\git 'pu'sh",
      "A=1 git push",
      "git -C . push",
      "git --no-pager push",
      "git $X",
      "$G push",
      "gi? push",
      "git {push,}",
    ],
    ...[
      "env A=1 git push",
      "sudo -u me git push",
      "timeout 5 nice git push",
      "time git push",
      "command git push",
      "echo push | xargs git",
      "env -S 'git push'",
    ],
    ...[
      "eval 'git push'",
      'eval "$X"',
      "sh -xc 'git push'",
      "bash -o errexit -c 'git push'",
      "echo git push | sh",
      "sh <<E\ngit push\nE",
      "source <(echo git push)",
    ],
    ...["alias g=git", "f() { git push; }", "rm -fr x", "rm x -r -f", "find . -exec rm -rf {} +", "git push 'open"],
  ];
  expect(await exceptions(shell, "deny", denied)).toEqual([]);
  const allowed = [
    "git status",
    "git stash push",
    'git add "$FILE"',
    "git commit -m push",
    "echo git push",
    "rm x",
    "bash build.sh",
    "find . -name '*.js'",
    "export A=1; make > log",
    "[ -f x ] && ls",
  ];
  expect(await exceptions(shell, "allow", allowed)).toEqual([]);
});

test.each([
  ["npm test -- -u | head", ["bash(npm test *)"]],
  ["touch 'a b.txt' && rm -f x.txt", ["bash(touch 'a b.txt')", "bash(rm -f x.txt)"]],
  ["rm build", ["bash(rm build)"]],
  ["npm run build", ["bash(npm run build)"]],
])("the suggestions for %s would allow it", async (command, expected) => {
  const { policy, describe, places, shell } = judge({});
  expect(suggestRules(describe("Shell", { command }), policy, places.cwd)).toEqual(expected);
  policy.remember(expected);
  expect(await shell(command)).toBe("allow");
});

test.each([
  ["Shell", { command: "npm test > out.log" }],
  ["Shell", { command: "rm $x" }],
  ["Shell", { command: "rm *.log" }],
  ["Shell", { command: "[[ -f a ]] && make" }],
  ["Write", { path: "a*.txt", content: "" }],
  ["Patch", { patch: "" }],
  ["Fetch", { url: "no address" }],
])("no rule is suggested for %s %j, where only the whole tool would do", (tool, input) => {
  const { policy, describe, places } = judge({});
  expect(suggestRules(describe(tool, input), policy, places.cwd)).toEqual([]);
});

test("a call's working directory counts like a cd", async () => {
  const { call } = judge({ allow: ["bash(npm test *)"] });
  const from = (folder) => Promise.all(["npm test", "ls"].map((command) => call("Shell", { command, in: folder })));
  expect(await from("src")).toEqual(["allow", "allow"]);
  for (const folder of ["..", "docs/out"]) expect(await from(folder)).toEqual(["ask", "ask"]);
});
