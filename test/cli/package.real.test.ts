import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { agentNames } from "../../src/index.ts";
import { realAgent, scratch } from "../support/bench.ts";
import { launch } from "../support/cli.ts";

test("a session loads no other agent's driver", async () => {
  const t = await realAgent("codex");
  t.model.play([{ text: "Hello." }]);
  const folder = scratch({
    "log.mjs": `import { appendFileSync } from "node:fs";
      export function load(url, context, next) { appendFileSync(new URL("loaded", import.meta.url), url + "\\n"); return next(url, context); }`,
    "register.mjs": 'import { register } from "node:module"; register("./log.mjs", import.meta.url);',
  });
  const args = [
    "--import",
    join(folder, "register.mjs"),
    join(root, "test/fixtures/host.mjs"),
    JSON.stringify(t.options()),
  ];
  expect((await launch(process.execPath, args, { env: {} }).done).code).toBe(0);
  expect([...new Set(readFileSync(join(folder, "loaded"), "utf8").match(/(?<=dist\/agents\/)\w+/g))]).toEqual([
    "codex",
  ]);
});

test("the demo repairs the example on every agent, and ends with a table", async () => {
  const env = { PATH: process.env.PATH, HOME: scratch() };
  const { code, stdout } = await launch(process.execPath, [join(root, "scripts/demo-repair.mjs"), "all"], { env }).done;
  expect(stdout).toContain("The model is scripted");
  for (const agent of agentNames.filter((name) => !/^(acp|fake|claude-terminal)$/.test(name))) {
    expect(stdout).toMatch(new RegExp(`^${agent} +repaired +[\\d.]+ s +22,000 +280 `, "m"));
  }
  expect(code).toBe(0);
});

test("the README's picture is what a run prints today, but for its footer", async () => {
  const [path, env] = [join(scratch(), "run.svg"), { PATH: process.env.PATH, HOME: scratch() }];
  expect((await launch(process.execPath, [join(root, "scripts/picture.mjs"), path], { env }).done).code).toBe(0);
  const rows = (file) => readFileSync(file, "utf8").split("\n").slice(1, -3);
  expect(rows(path).join()).toContain("year % 400");
  expect(rows(join(root, "docs/run.svg")), "run: node scripts/picture.mjs").toEqual(rows(path));
});
