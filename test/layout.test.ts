import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../scripts/commands.mjs";
import { exportsOf, readApi, undocumented } from "../scripts/reference/read-api.mjs";
import { agentNames } from "../src/index.ts";

const read = (...path) => readFileSync(join(root, ...path), "utf8");
const api = readApi();
const exported = api.flatMap(({ exports }) => exports);

test("no agent's name is tested outside the agents' folders", () => {
  const name = `"(${agentNames.join("|")})"`;
  const testsName = new RegExp(`([=!]==|case|\\.(includes|startsWith|has)\\()\\s*${name}|${name}\\s*[=!]==`);
  const sources = readdirSync(join(root, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));
  const folders = sources.filter((path) => testsName.test(read("src", path))).map((path) => path.split("/")[0]);
  expect([...new Set(folders)]).toEqual(["agents"]);
});

test("the source loads no development dependency, except those that the build copies in", () => {
  const { dependencies, optionalDependencies, peerDependencies } = JSON.parse(read("package.json"));
  const installed = { ...dependencies, ...optionalDependencies, ...peerDependencies };
  const loads =
    /(?:^(?:import|export) (?!type )[^;"]*from |^import |(?<!typeof )\bimport\()"((?:@[\w.-]+\/)?\w[\w.-]*)["/]/gm;
  const loaded = readdirSync(join(root, "src"), { recursive: true })
    .filter((path) => path.endsWith(".ts") && !path.startsWith("vendored/"))
    .flatMap((path) => [...read("src", path).matchAll(loads)].map(([, name]) => ({ path, name })));
  expect(loaded.map(({ name }) => name)).toContain("zod");
  expect(loaded.filter(({ name }) => !(name in installed))).toEqual([]);
});

test("the architecture page names every folder of the source, and no other", () => {
  const folders = readdirSync(join(root, "src")).filter((name) => !name.endsWith(".ts"));
  const named = new Set(read("docs", "architecture.md").match(/(?<=`src\/)[a-z-]+(?=\/)/g));
  expect([...named].sort()).toEqual(folders.sort());
});

test("core holds every public type, and nothing else", () => {
  const sources = readdirSync(join(root, "src"), { recursive: true }).filter((path) => path.endsWith(".ts"));
  const declaredIn = (path) =>
    read("src", path).match(/(?<=^export (interface|type|class|const|(async )?function) )\w+/gm) ?? [];
  const reports = readdirSync(join(root, "api")).flatMap((name) => (name.endsWith(".md") ? read("api", name) : []));
  const types = new Set(reports.join("\n").match(/(?<=^export (interface|type|class) )\w+/gm));
  const core = sources.filter((path) => path.startsWith("core/")).flatMap(declaredIn);
  expect(core.sort()).toEqual([...types, "version"].sort());
});

test("the reference has every export of the API reports", () => {
  for (const { module, exports } of api) {
    const reported = read("api", `${module.replace("/", "-")}.api.md`).match(/(?<=^export \w+ )\w+/gm);
    expect(new Set(exports.map(({ name }) => name))).toEqual(new Set(reported));
    for (const name of reported) expect(read("docs", "reference.md")).toContain(`[\`${name}\`](api/`);
  }
});

test("every export, field, event type and error code has a doc comment", () => {
  expect(undocumented(exported)).toEqual([]);
  const sample = `
    export interface Bare { /** Told. */ outer: { inner: string } }
    /** Told. */ export type Event = { /** Told. */ type: "a" } | { type: "b" };
    /** Told. */ export type Code = /** Told. */ | "a" | "b";`;
  expect(undocumented(exportsOf("sample.ts", sample))).toEqual(["Bare", "Bare.outer.inner", "Event.type", "Code.b"]);
});

test("the troubleshooting page has a section for every error code, and for no other", () => {
  const named = (name) => exported.find((one) => one.name === name);
  const codes = [
    ...named("ErrorCode").values.map(({ name }) => name),
    ...named("JobFailure").fields.flatMap(({ name }) => name.match(/(?<=")\w+/) ?? []),
  ];
  expect(codes).toEqual(expect.arrayContaining(["auth", "verify_failed"]));
  expect(
    read("docs", "troubleshooting.md")
      .match(/(?<=^### `)\w+(?=`$)/gm)
      .sort(),
  ).toEqual(codes.sort());
});
