import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { planBatch, runBatch } from "../../src/batch/index.ts";
import { BatchPlan } from "../../src/batch/input/plan.ts";
import { readTable } from "../../src/batch/input/table.ts";
import { loadAgent } from "../../src/index.ts";
import { onFake } from "../support/batch.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { holds } from "../support/property.ts";

const plan = (name, text, more) =>
  planBatch(join(scratch({ [name]: text }), name), onFake([], { cwd: "/", prompt: "Move {package}: {note}", ...more }));
const CLEAN = 'package,note,model\nleft-pad,"a, b; ""c""\nd",\n007,Größe 世界,m\n';
const SEMICOLONS = 'Package;Note;Model\r\nleft-pad;"a, b; ""c""\r\nd";\r\n;;\r\n\r\n007; Größe 世界 ;m';

test("a clean file gives its jobs", async () => {
  expect(await plan("a.csv", CLEAN)).toEqual([
    {
      id: expect.stringMatching(/^left-pad-\w{6}$/),
      action: "run",
      prompt: 'Move left-pad: a, b; "c"\nd',
      agent: "fake",
      cwd: "/",
    },
    {
      id: expect.stringMatching(/^007-\w{6}$/),
      action: "run",
      prompt: "Move 007: Größe 世界",
      agent: "fake",
      model: "m",
      cwd: "/",
    },
  ]);
});

test.each([
  ["a.csv", `\ufeff${SEMICOLONS}`],
  ["a.csv", `Packages to move, by team;;\r\n;;\r\n${SEMICOLONS}`],
  ["a.csv", `Package\n\n${CLEAN}`],
  ["a.csv", `sep=;\r\n${SEMICOLONS}`],
  ["a.tsv", 'package\tnote\tmodel\t\nleft-pad\t"a, b; ""c""\nd"\n007\tGröße 世界\tm\t\n'],
  [
    "a.jsonl",
    '\ufeff{"package":"left-pad","note":"a, b; \\"c\\"\\nd","model":null}\r\n\r\n{"Package":"007","note":"Größe 世界","model":"m"}',
  ],
])("%s saved as %j gives the same jobs", async (name, text) => {
  expect(await plan(name, text)).toEqual(await plan("a.csv", CLEAN));
});

test.each([
  ["a.csv", "left-pad,x\n", "has no header row"],
  ["a.csv", "package,note\na,b,c\n", ":2 has more cells than the header"],
  ["a.csv", "a,b\npackage,note\nc,d\n", ":1 may be a job or a title"],
  ["a.csv", "package,note,Note\na,b,c\n", 'two columns called "note"'],
  ["a.csv", 'package,note\na,"b\n', "never closed"],
  ["a.csv", "package,note\n", "holds no jobs"],
  ["a.csv", "", "holds no jobs"],
  ["a.txt", "# none yet\r\n\r\n", "holds no jobs"],
  ["a.csv", "package,note\n\na,\n,b\n", /:3: has no value for \{note\}.*:4: has no value for \{package\}/s],
  ["a.csv", "id,package,note\n1,a,b\n1,c,d\n", ':3: the id "1" is taken'],
  ["a.csv", "cwd,package,note\nmissing,a,b\n", ":2: /missing is not a directory"],
  ["a.csv", "agent,package,note\nfake,a,b\ncodx,a,b\n", /:3: agent: .*"codex"\?/],
  ["a.csv", "repo,package,note\nhttps://token@example.com/a,a,b\n", "holds a login"],
  ["a.jsonl", '{"package":"a","note":"b"}\n{"package":\n', ":2 is not a JSON object"],
  ["a.xlsx", "PK", "Save it as CSV"],
])("%s holding %j is refused", async (name, text, cause) => {
  expect((await failureOf(plan(name, text))).message).toMatch(cause);
});

test("any table comes back from CSV under any delimiter", () => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab,;\t"\n é') }).map((text) => `<${text}>`);
  holds(
    fc.property(
      fc.array(fc.tuple(cell, cell), { minLength: 1 }),
      fc.constantFrom(",", ";", "\t"),
      (rows, delimiter) => {
        const text = [["id", "prompt"], ...rows]
          .map((row) => row.map((one) => `"${one.replaceAll('"', '""')}"`).join(delimiter))
          .join("\r\n");
        expect(
          readTable(text, "a", ["id", "prompt"], () => {}).map(({ fields }) => [fields.id, fields.prompt]),
        ).toEqual(rows);
      },
    ),
  );
});

test("nothing is written for a bad batch, or by a plan", async () => {
  const options = onFake([]);
  await planBatch([{ id: "a" }], options);
  for (const bad of [
    { concurrency: 0 },
    { modle: "m" },
    { resume: "x" },
    { worktree: true },
    { verify: "echo '{id}'" },
  ])
    expect((await failureOf(runBatch([{ id: "a" }], { ...options, ...bad }))).code).toBe("invalid_options");
  expect(existsSync(options.state)).toBe(false);
});

test("a definition stands in for the options, and gets its variables from each job", async () => {
  const path = join(scratch(), "a.agent.toml");
  writeFileSync(
    path,
    'format_version = 3\nname = "a"\nagent = "fake"\nprompt_template = "{team}"\n[permissions]\nmode = "edit"',
  );
  const options = onFake([{ write: { path: "a", content: "" } }, { text: "Done." }], {
    agent: undefined,
    definition: await loadAgent(path),
  });
  expect((await failureOf(runBatch([{ id: "a" }], options))).message).toContain("no value for {team}");
  expect((await runBatch([{ id: "a", team: "x" }], options)).completed).toBe(1);
});

async function warningsOf(name, text, more) {
  const warnings = [];
  await plan(name, text, { prompt: "Go.", onProgress: ({ message }) => warnings.push(message), ...more });
  return warnings;
}

test.each([
  ["id,path\na,/tmp\nb,/usr\n", [/"path" sets no option.*Did you mean "cwd"/, /Several jobs may edit one folder, \//]],
  ["id,cwd\na,/usr\nb,\n", [/a.csv:3 has no cwd, unlike other jobs. It works in \/\.$/]],
  ["cwd,verify\n/usr,touch pwned\n", [/"verify" sets no option.*never becomes a command/]],
  ["cwd,prompt,name\n/usr,Greet {name}.,x\n", []],
])("%j gives its warnings, even with one job at a time", async (text, expected) => {
  const warnings = await warningsOf("a.csv", text, { permissions: { mode: "edit" }, concurrency: 1 });
  expect(warnings).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

test("~ is the home folder, and a plain list gives a job for each folder or address", async () => {
  const home = scratch({ "src/api/a": "", "src/a, b/a": "" });
  vi.stubEnv("HOME", home);
  onTestFinished(vi.unstubAllEnvs);
  const list = "\ufeff# Ours\r\n~/src/api\r\n\r\nsrc/a, b\r\ngit@example.com:a/b.git\r\n";
  const jobs = await plan("folders.txt", list, { cwd: home, prompt: "Go." });
  expect(jobs.map(({ cwd, repo }) => cwd ?? repo)).toEqual([
    `${home}/src/api`,
    `${home}/src/a, b`,
    "git@example.com:a/b.git",
  ]);
  expect((await plan("a.csv", "cwd\n~/src/api\n", { prompt: "Go." }))[0].cwd).toBe(`${home}/src/api`);
  for (const [text, cause] of [
    ["repo\nacme/api\n", /:2: repo "acme\/api" is neither/],
    ["~/src/api\nsrc/gone\n", /:2: .*gone is not a directory/],
  ])
    expect((await failureOf(plan("a.csv", text, { prompt: "Go." }))).message).toMatch(cause);
});

test("doubled braces are text, and the error says so", async () => {
  const prompted = async (prompt) => (await plan("a.csv", "id\na\n", { prompt }))[0].prompt;
  expect((await failureOf(prompted("Use import {readFile}"))).message).toContain("write {{readFile}}");
  expect(await prompted("Use import {{readFile}} in {id}, { id } and {{id}}")).toBe(
    "Use import {readFile} in a, { id } and {a}",
  );
});

test("each of many identical rows costs as many lookups as the first", async () => {
  const has = vi.spyOn(Set.prototype, "has");
  const { jobs } = new BatchPlan(Array(2000).fill({ prompt: "Go." }), { agent: "fake" });
  const lookups = has.mock.calls.length;
  has.mockRestore();
  expect([new Set(jobs.map(({ id }) => id)).size, lookups < 2000 * 20]).toEqual([2000, true]);
});

test("retryFailed with another prompt says that this is a new batch", async () => {
  expect(await warningsOf("a.csv", "id\na\n", { retryFailed: true })).toEqual([
    expect.stringMatching(/new batch.*batch retry/),
  ]);
});

test.each([
  [{ base: "main" }, /"base" needs a branch/],
  [{ commitMessage: "Move {nothing}", worktree: true }, /no value for \{nothing\}/],
  [{ setup: "echo '{id}'" }, /setup: \{id\} is in single quotes/],
  [{ agents: ["fake", "fake"], agent: undefined }, /names one twice/],
  [{ agents: ["fake"], agent: undefined, model: "m" }, /Leave out "model"/],
  [{ limit: 0 }, /limit/],
])("%j is refused", async (options, cause) => {
  expect((await failureOf(planBatch([{ id: "a" }], onFake([], options)))).message).toMatch(cause);
});
