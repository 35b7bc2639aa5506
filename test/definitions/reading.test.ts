import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import fc from "fast-check";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { definition } from "../../scripts/schemas.mjs";
import { listAgents, loadAgent, migrateAgent } from "../../src/index.ts";
import { fillTemplate, variablesIn } from "../../src/support/template.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { holds } from "../support/property.ts";

const OURS = ".reins/agents/notes.agent.toml";
const THEIRS = ".claudestream/agents/notes.agent.toml";
const V2 = `format_version = 2
name = "notes"
version = "0.3"
model = "haiku"
prompt_template = """
Заметки для {проект}.
Since {tag}."""

[[tools]]
server = "tracker"
name = "get_ticket"
input_schema = { type = "object", properties = { id = { type = "integer" } } }

[sandbox]
tools = ["Read", "Write", "mcp__tracker__get_ticket"]
write_paths = ["notes"]
skip_permissions = false

[budget]
cost_thresholds = [0.25, 2.0]
`;
const GIVEN = { variables: { проект: "reins", tag: "{проект}" }, handlers: { get_ticket: () => "" } };
const load = (text, path = OURS) => loadAgent("notes", { cwd: scratch({ [path]: text }) });

test("version 2 keeps its meaning", async () => {
  expect((await load(V2, THEIRS)).options(GIVEN)).toMatchObject({
    agent: "claude",
    model: "haiku",
    systemPrompt: "Заметки для reins.\nSince {проект}.",
    tools: [{ server: "tracker", name: "get_ticket" }],
    permissions: { mode: "ask", only: ["Read", "Write", "mcp__tracker__get_ticket"], writePaths: ["notes"] },
    budget: { thresholds: { costUsd: [0.25, 2] } },
    native: { name: "notes" },
  });
});

test.each([
  ["CRLF", V2.replaceAll("\n", "\r\n")],
  ["a byte-order mark", `\ufeff${V2}`],
  ["no final newline", V2.trimEnd()],
  ["comments and blank lines", `# 說明\n\n${V2.replaceAll("\n[", "\n\n# a table\n[")}\n\n`],
])("a file saved with %s reads like a clean one", async (_, text) => {
  const read = async (saved) => ({ ...(await load(saved)).options(GIVEN), cwd: undefined });
  expect(await read(text)).toEqual(await read(V2));
});

test("every problem is reported at once, with the file, the key and a suggestion", async () => {
  const { code, message } = await failureOf(
    load(`format_version = 3
name = "other"
agent = "codx"
modle = "x"
output_schema = "missing.json"
[permissions]
deny = ["bsah"]
[budget]
max_cost_usd = 0
[[hooks.Stop]]
hooks = [{ type = "command" }]
[mcp.servers.docs]
args = []
`),
  );
  expect(code).toBe("invalid_file");
  const lines = message.split("\n").slice(1);
  expect(lines.filter((line) => !line.includes(OURS))).toEqual([]);
  for (const part of ['"codex"?', '"model"?', 'must be "notes"', "missing.json", '"bash"?', "budget.max_cost_usd"])
    expect(message).toContain(part);
  expect(message).toMatch(/hooks: Stop[\s\S]*mcp\.servers\.docs/);
});

test.each([
  ['format_version = 4\nname = "notes"', "newer than this reins"],
  ['name = "notes"', "must be 2 or 3"],
  [V2.replace("model", "effort"), "needs format_version = 3"],
  ["format_version = 3\nname = notes", ":2:8 is not valid TOML"],
])("%j is refused", async (text, cause) => {
  expect(await failureOf(load(text))).toMatchObject({ code: "invalid_file", message: expect.stringContaining(cause) });
});

test("a listing reads both folders, ours first, and fails for any bad file", async () => {
  const named = (name, more = "") => `format_version = 3\nname = "${name}"\n${more}`;
  const cwd = scratch({ [OURS]: named("notes"), [THEIRS]: V2, ".claudestream/agents/a.agent.toml": named("a") });
  expect(await listAgents({ cwd })).toMatchObject([{ name: "a" }, { name: "notes", formatVersion: 3 }]);
  expect(await listAgents({ cwd: scratch() })).toEqual([]);
  expect((await failureOf(loadAgent("ntoes", { cwd }))).message).toContain('Did you mean "notes"?');
  const broken = scratch({ [OURS]: named("notes", "x = 1"), ".reins/agents/b.agent.toml": named("c") });
  expect((await failureOf(listAgents({ cwd: broken }))).message).toMatch(/^2 problems/);
});

test("a JSON definition is refused with the cure, and migrates beside itself", async () => {
  const old = { name: "notes", version: "1", prompt_template: "Hi {x}", model: null, tools: [{ name: "ticket" }] };
  const cwd = scratch({ ".claudestream/agents/old.agent.json": { ...old, sandbox: { tools: ["Read"], bare: true } } });
  expect((await failureOf(listAgents({ cwd }))).message).toContain("reins agent migrate");
  expect(await migrateAgent("old", { cwd })).toEqual({
    path: join(cwd, THEIRS),
    warnings: [expect.stringContaining("sandbox.bare")],
  });
  expect(await listAgents({ cwd })).toMatchObject([
    { name: "notes", formatVersion: 2, variables: ["x"], tools: ["ticket"], permissions: { only: ["Read"] } },
  ]);
  const taken = scratch({ ".claudestream/agents/old.agent.json": { ...old, name: "notes" }, [THEIRS]: V2 });
  const refused = await failureOf(migrateAgent(join(taken, ".claudestream/agents/old.agent.json")));
  expect([refused.code, readFileSync(join(taken, THEIRS), "utf8")]).toEqual(["invalid_file", V2]);
});

test("the shipped JSON Schema is current, and judges like the reader", () => {
  const { path, schema } = definition;
  expect(JSON.parse(readFileSync(path, "utf8")), "run: node scripts/schemas.mjs").toEqual(schema);
  const fits = new Ajv({ strict: false }).compile(schema);
  const example = parse(readFileSync(join(root, "examples/review/review.agent.toml"), "utf8"));
  expect([fits(example), fits({ ...example, modle: "x" })]).toEqual([true, false]);
});

test("a template is filled in one pass, whatever its values hold", () => {
  expect([variablesIn("{a} {{b}} {not one} {} {a}"), fillTemplate("{{b}}", { b: "$&" })]).toEqual([["a", "b"], "{$&}"]);
  holds(fc.property(fc.string(), fc.string(), (a, b) => fillTemplate("{a}-{b}", { a, b }) === `${a}-${b}`));
});

test("no damage to a file gives any other error than invalid_file", async () => {
  const damaged = fc.tuple(fc.nat(V2.length), fc.nat(12), fc.string({ maxLength: 4 }));
  await holds(
    fc.asyncProperty(damaged, async ([at, length, text]) => {
      const outcome = await load(V2.slice(0, at) + text + V2.slice(at + length)).catch((error) => error);
      expect(outcome.formatVersion ?? outcome.code).toBeOneOf([2, 3, "invalid_file"]);
    }),
    150,
  );
});
