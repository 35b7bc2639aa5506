import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { type } from "arktype";
import fc from "fast-check";
import * as v from "valibot";
import { expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { loadSchema } from "../../src/index.ts";
import { startScriptedModel } from "../../src/testing/index.ts";
import { compileSchema } from "../../src/tools/checker.ts";
import { readOutput } from "../../src/tools/output.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { holds } from "../support/property.ts";

const ID = { type: "object", properties: { id: { type: "number" } }, required: ["id"] };

test.each([
  ["zod", z.object({ id: z.number() })],
  ["valibot", toStandardJsonSchema(v.object({ id: v.number() }))],
  ["arktype", type({ id: "number" })],
  ["JSON Schema", ID],
])("a schema of %s is shown as JSON Schema, and checks values", async (_, schema) => {
  const checker = compileSchema(schema);
  expect(checker.jsonSchema).toMatchObject(ID);
  expect(checker.jsonSchema).not.toHaveProperty("$schema");
  expect(await checker.check({ id: 1 })).toEqual({ value: { id: 1 } });
  expect(await checker.check({ id: "1" })).toEqual({ problems: [expect.stringMatching(/^\/id: .*number/)] });
});

test("a library's own defaults, transforms and failures apply", async () => {
  const checker = compileSchema(
    z.object({ n: z.string().transform((text) => BigInt(text)), m: z.number().default(2) }),
  );
  expect(await checker.check({ n: "7" })).toEqual({ value: { n: 7n, m: 2 } });
  expect(await checker.check({ n: "x" })).toEqual({ problems: [expect.stringContaining("could not be checked")] });
});

const PAIR = [{ type: "string" }, { type: "integer" }];
test.each([
  [{ $schema: "http://json-schema.org/draft-07/schema#", type: "array", items: PAIR }, ["a", 1], [1, "a"]],
  [{ type: "array", items: PAIR }, ["a", 1], [1, "a"]],
  [{ $schema: "https://json-schema.org/draft/2020-12/schema", prefixItems: PAIR }, ["a", 1], [1, "a"]],
  [{ $schema: "https://json-schema.org/draft/2019-09/schema", dependentRequired: { a: ["b"] } }, { b: 1 }, { a: 1 }],
  [{ $ref: "#/definitions/id", definitions: { id: ID } }, { id: 1 }, {}],
  [{ $id: "https://example.com/t", type: "array", items: { $ref: "#" } }, [[[]]], [[1]]],
  [{ type: "string", format: "date-time", "x-note": 1 }, "2026-01-02T03:04:05Z", "Tuesday"],
  [{ $async: true, ...ID }, { id: 1 }, {}],
  [{ required: ["constructor"] }, { constructor: 1 }, {}],
  [{ multipleOf: 0.01 }, 19.99, 19.995],
  [{ enum: [{ a: 1, b: 2 }] }, { b: 2, a: 1 }, { a: 1 }],
  [{ prefixItems: [true], contains: { type: "string" }, unevaluatedItems: false }, [1, "a"], [1, 2, "a"]],
  [{ anyOf: [{ format: "date" }, { format: "uuid" }], type: "string" }, "2026-01-02", ""],
  [{ type: "string", nullable: true }, null, 1],
  [{ dependencies: { a: ["b"], c: ID } }, { a: 1, b: 1 }, { c: 1 }],
  [
    { $schema: "http://json-schema.org/draft-07/schema#", $ref: "#/definitions/id", definitions: { id: ID } },
    { id: 1 },
    {},
  ],
  [{ $schema: "http://json-schema.org/draft-04/schema#", ...ID }, { id: 1 }, {}],
  [{ name: "answer", strict: true, schema: ID }, { id: 1 }, {}],
  [{ type: "json_schema", json_schema: { name: "answer", schema: ID } }, { id: 1 }, {}],
  [{ format: { type: "json_schema", schema: ID } }, { id: 1 }, {}],
  [{ name: "answer", description: "An id", input_schema: ID }, { id: 1 }, {}],
  [z.toJSONSchema(z.object({ id: z.number() })), { id: 1 }, {}],
])("%j tells a good value from a bad one", async (schema, good, bad) => {
  expect(await compileSchema(schema).check(good)).toEqual({ value: good });
  expect(await compileSchema(schema).check(bad)).toHaveProperty("problems");
});

test.each([
  [{ type: "strng" }, /\/type: must be equal to one of the allowed values.*string/],
  [{ $ref: "other.json" }, /can't resolve reference other\.json/],
  [{ id: z.string() }, /"id" holds a schema of a library.*z\.object/],
  [v.object({}), /toStandardJsonSchema/],
  [z.object({ when: z.date() }), /Date cannot be represented/],
  [7, /must be a Standard Schema or a JSON Schema/],
])("a schema that cannot be used is refused with the cause (%#)", (schema, cause) => {
  expect(compileSchema(schema)).toMatch(cause);
});

test("a schema that lets anything through by a slip gives a warning", () => {
  expect(compileSchema({ verdict: "pass", title: "x" }).warnings).toEqual([expect.stringContaining("any value fits")]);
  expect(compileSchema({ $schema: "./mine.json", ...ID }).warnings).toEqual([expect.stringContaining("$schema")]);
  expect([{}, { description: "Anything" }, ID].flatMap((schema) => compileSchema(schema).warnings)).toEqual([]);
});

test("a reference that only the verdict would follow is not fetched", async () => {
  const model = await startScriptedModel();
  onTestFinished(() => model.close());
  const { ANTHROPIC_BASE_URL: url } = (await model.options("claude")).env;
  const { problems } = await compileSchema({ $dynamicRef: `${url}/schema#a` }).check(1);
  expect(problems).toEqual([expect.stringContaining("which is outside it")]);
});

test("a schema file reads the same however it was saved, and a bad one is named", async () => {
  const saved = `\ufeff// A comment\r\n${JSON.stringify(ID, undefined, 2).replaceAll("\n", "\r\n")}`;
  const folder = scratch({ "saved.json": saved, "bad.json": { required: "id" } });
  expect(await loadSchema(`${folder}/saved.json`)).toEqual(ID);
  expect(await failureOf(loadSchema(`${folder}/bad.json`))).toMatchObject({
    code: "invalid_file",
    message: expect.stringMatching(/bad\.json is not a usable schema: \/required: must be array/),
  });
});

test("any JSON value is found in a message, bare or fenced, with or without words around it", async () => {
  const anything = compileSchema({});
  const frames = fc.constantFrom(
    ["", ""],
    ["```json\n", "\n```"],
    ["See [1]:\n```\nold\n```\n\n```json\r\n", "\r\n```\r\nDone."],
  );
  await holds(
    fc.asyncProperty(fc.jsonValue(), frames, fc.constantFrom(0, 2), async (value, [before, after], indent) => {
      const json = JSON.stringify(value, undefined, indent);
      expect(await readOutput(before + json + after, anything)).toEqual({ value: JSON.parse(json) });
    }),
  );
  expect(await readOutput('Here it is:\n{\n  "a": 1\n}\nThat is all.', anything)).toEqual({ value: { a: 1 } });
  expect(await readOutput("As [1] shows, it is fine.", anything)).toEqual({ problems: ["It holds no JSON value."] });
  expect((await readOutput('{"a": 1,}', anything)).problems[0]).toMatch(/^It is not valid JSON: /);
});
