import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { planBatch, runBatch } from "../../src/batch/index.ts";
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
