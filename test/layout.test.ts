import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../scripts/commands.mjs";
import { agentNames } from "../src/index.ts";

const read = (...path) => readFileSync(join(root, ...path), "utf8");

test("no agent's name is tested outside the agents' folders", () => {
  const name = `"(${agentNames.join("|")})"`;
  const testsName = new RegExp(`([=!]==|case|\\.(includes|startsWith|has)\\()\\s*${name}|${name}\\s*[=!]==`);
  const sources = readdirSync(join(root, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));
  const folders = sources.filter((path) => testsName.test(read("src", path))).map((path) => path.split("/")[0]);
  expect([...new Set(folders)]).toEqual(["agents"]);
});

test("the architecture page names every folder of the source, and no other", () => {
  const folders = readdirSync(join(root, "src")).filter((name) => !name.endsWith(".ts"));
  const named = new Set(read("docs", "architecture.md").match(/(?<=`src\/)[a-z]+(?=\/)/g));
  expect([...named].sort()).toEqual(folders.sort());
});

test("the reference names every export that has a value", async () => {
  for (const entry of ["index", "testing/index", "batch/index", "temporal/index"]) {
    for (const name of Object.keys(await import(join(root, "src", `${entry}.ts`))))
      expect(read("docs", "reference.md")).toMatch(new RegExp(`\\| \`${name}\\b`));
  }
});
