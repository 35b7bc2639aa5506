// A program that was written against a release keeps working. api/released/ holds what each release offered.
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { scratch } from "../support/bench.ts";
import { launch } from "../support/cli.ts";
import { apiBreaks } from "./api-breaks.ts";
import { flagBreaks } from "./flag-breaks.ts";

const read = (...path) => readFileSync(join(root, ...path), "utf8");
/** A report's declarations. Those that it does not export stay private. */
const declarations = (release, report) =>
  `${/```ts\n([\s\S]*)```/.exec(read("api/released", release, report))[1]}\nexport {};`;
const flagsOf = (release) => JSON.parse(read("api/released", release, "flags.json"));
const RELEASES = readdirSync(join(root, "api/released"));
const virtual = (name) => join(root, `${name}.d.ts`);

test.each(RELEASES)("no export, option, field or member of a union of %s has been removed or narrowed", (release) => {
  const [pairs, texts] = [{}, {}];
  const { exports } = JSON.parse(read("package.json"));
  for (const report of readdirSync(join(root, "api/released", release)).filter((name) => name.endsWith(".api.md"))) {
    const name = basename(report, ".api.md");
    const entry = name.replace("-", "/");
    texts[virtual(name)] = declarations(release, report);
    pairs[entry] = [virtual(name), join(root, exports[entry.replace("reins", ".")].types)];
  }
  expect(Object.keys(pairs)).toContain("reins");
  expect(apiBreaks(pairs, texts)).toEqual([]);
});

test("the comparison of declarations finds each kind of break, and passes each kind of growth", () => {
  const changes = [
    ["export function loadSchema", "function loadSchema", "loadSchema is gone"],
    ["export interface Timeouts", "interface Timeouts", "Timeouts is gone"],
    ["keepProcesses?: boolean | undefined;", "", "startSession(options).keepProcesses is gone"],
    ["idleMs?: number | undefined;", "idleMs: number;", ".timeouts.idleMs has lost undefined"],
    ["idleMs?: number | undefined;", "$& pace: number;", ".timeouts.pace is new and required"],
    ['"xhigh" | ', "", '.effort has lost "xhigh"'],
    ["deny?: readonly string[]", "deny?: string[]", ".permissions.deny has lost readonly string[]"],
    ["resume?: string | undefined", 'resume?: "last"', ".resume has lost string"],
    ["changedFiles: string[];", "changedFiles?: string[];", "ask().changedFiles may now be undefined"],
    ['"billing" | ', "", 'has lost "billing"'],
    ['type: "compaction";', 'type: "summary";', "AgentEvent has lost"],
    ["needsPerson: boolean;", "", ".onPermission(request).needsPerson is gone"],
    ["loadSchema(path: string)", "loadSchema(path: string, strict: boolean)", "loadSchema needs more arguments"],
    ["steer(text: string): Promise<void>;", "", "Turn.steer is gone"],
    ["idleMs?: number | undefined;", "$& pace?: number;"],
    ["changedFiles: string[];", "$& turnId: string;"],
    ['"billing" | ', '$& "context_full" | '],
    ['type: "unparsed";', 'type: "plan"; } | { $&'],
    ["loadSchema(path: string)", "loadSchema(path: string | URL, strict?: boolean)"],
  ];
  const released = declarations("0.1.0", "reins.api.md");
  const texts = { [virtual("old")]: released };
  const pairs = changes.map(([from, to], index) => {
    expect(released).toContain(from);
    texts[virtual(index)] = released.replace(from, to);
    return [virtual("old"), virtual(index)];
  });
  const breaks = apiBreaks({ ...pairs }, texts);
  for (const [index, [, , expected]] of changes.entries()) {
    const found = breaks.filter((text) => text.startsWith(`${index}: `));
    expect(found).toEqual(expected ? expect.arrayContaining([expect.stringContaining(expected)]) : []);
  }
});

test.each(RELEASES)("no command, flag or exit code of %s has been removed or narrowed", (release) => {
  const current = JSON.parse(execFileSync(process.execPath, [join(root, "scripts/list-flags.mjs")], { env: {} }));
  expect(flagBreaks(flagsOf(release), current)).toEqual([]);
});

test.each([
  [({ commands }) => delete commands["reins batch status"], "reins batch status is gone"],
  [({ commands }) => delete commands["reins ask"]["-m"], "reins ask -m is gone"],
  [({ commands }) => delete commands["reins pty"]["--add-dir"].repeats, "reins pty --add-dir no longer repeats"],
  [({ commands }) => commands["reins pty"]["--output-format"].choices.pop(), "--output-format takes fewer values"],
  [({ commands }) => Object.assign(commands["reins ask"]["--fork"], { value: "required" }), "in another way"],
  [({ commands }) => Object.assign(commands["reins ask"]["--fork"], { conflicts: ["model"] }), "excludes more"],
  [({ commands }) => Object.assign(commands["reins ask"], { "--why": { required: true } }), "--why is now required"],
  [({ exitCodes }) => Object.assign(exitCodes, { tryLater: 4 }), "the exit code 75 has changed"],
])("the comparison of flags finds a break %#", (change, expected) => {
  const current = flagsOf("0.1.0");
  change(current);
  expect(flagBreaks(flagsOf("0.1.0"), current)).toEqual([expect.stringContaining(expected)]);
});

test("a program that was written against the first release compiles and runs", async () => {
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    module: "nodenext",
    target: "es2023",
    lib: ["es2023", "esnext.disposable"],
    types: ["node"],
    skipLibCheck: true,
  };
  const cwd = scratch({
    "program.mts": read("test/released/program.mts"),
    "cassette.jsonl": read("test/fixtures/formats/cassettes-1/codex/unattended.jsonl"),
    "tsconfig.json": { compilerOptions },
  });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(process.env.REINS_PACKAGE ?? root, join(cwd, "node_modules/reins"));
  for (const name of ["@types", "zod"]) symlinkSync(join(root, "node_modules", name), join(cwd, "node_modules", name));
  const node = (...args) =>
    launch(process.execPath, args, { cwd, env: { HOME: scratch(), PATH: "/usr/bin:/bin" } }).done;
  expect(await node(join(root, "node_modules/typescript/bin/tsc"))).toMatchObject({ code: 0, stdout: "" });
  expect(await node("program.mjs")).toEqual({
    code: 0,
    stdout: "sessions errors definitions settings batches testing\n",
    stderr: "",
  });
});
