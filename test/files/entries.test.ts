import fc from "fast-check";
import { parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { expect, test } from "vitest";
import { removeJsonEntry, setJsonEntry } from "../../src/files/edit-json.ts";
import { removeTomlEntry, setTomlEntry } from "../../src/files/edit-toml.ts";
import { holds } from "../support/property.ts";

const entry = fc.record({ command: fc.string(), args: fc.array(fc.string()) }, { noNullPrototype: true });
const saved = (text) =>
  fc
    .tuple(text, fc.boolean(), fc.boolean())
    .map(([body, crlf, ended]) => (body + (ended ? "\n" : "")).replaceAll("\n", crlf ? "\r\n" : "\n"));

const gap = fc.constantFrom("", " ", "\n", "\n\t", "\n    ", " // a } comment,\n", ' /* "x": { */ ', "\n\n  ");
const object = (members) =>
  fc.tuple(members, fc.array(gap, { minLength: 12, maxLength: 12 }), fc.boolean()).map(([list, gaps, comma]) => {
    const body = list.map((member, index) => gaps[index] + member + gaps[index + 5]).join(",");
    return `{${body}${comma && list.length > 0 ? "," : ""}${gaps[11]}}`;
  });
const servers = object(fc.subarray(['"a": {"command": "x"}', '"b" : { "args": [1, /* c */ 2,] }']));
const jsonc = servers.chain((table) =>
  object(fc.shuffledSubarray([`"mcp": ${table}`, '"url": "http://x//y"', '"n": 1'])),
);

test("in JSON with comments, an entry is added alone, and removing it gives back the bytes", () => {
  holds(
    fc.property(saved(jsonc), entry, entry, (text, first, second) => {
      const before = parseJsonc(text);
      const added = setJsonEntry(setJsonEntry(text, "mcp", "new", first), "mcp", "new", second);
      const errors = [];
      expect(parseJsonc(added, errors, { allowTrailingComma: true })).toEqual({
        ...before,
        mcp: { ...before.mcp, new: second },
      });
      expect([errors, removeJsonEntry(added, "mcp", "new")]).toEqual([[], text]);
    }),
    1500,
  );
});

const TABLES = [
  '[mcp.a] # kept\ncommand = "x"\n\n[mcp.a.env]\nK = "v"',
  '# about b\n[mcp."b"]\nargs = [\n  "[mcp.new]", # no header\n]',
  '[other]\ntext = """\n[mcp.new]\n"""\n# last words',
  "[[list]]\nn = 1\n\n",
];
const toml = fc.tuple(fc.constantFrom("", "model = 'm' # why\n"), fc.shuffledSubarray(TABLES, { minLength: 1 }));

test("in TOML, an entry is added alone, and removing it gives back the bytes", () => {
  holds(
    fc.property(saved(toml.map(([top, tables]) => top + tables.join("\n"))), entry, entry, (text, first, second) => {
      const before = parseToml(text);
      const added = setTomlEntry(setTomlEntry(text, "mcp", "new", first), "mcp", "new", second);
      expect(parseToml(added)).toEqual({ ...before, mcp: { ...before.mcp, new: second } });
      expect(removeTomlEntry(added, "mcp", "new")).toBe(text);
    }),
  );
});

test("removing an entry that the user wrote leaves its neighbours and their comments", () => {
  expect(removeTomlEntry(`${TABLES[0]}\n\n${TABLES[1]}\n`, "mcp", "a")).toBe(`\n${TABLES[1]}\n`);
  expect(removeJsonEntry('{"mcp": {\n  "a": 1,\n  // about b\n  "b": 2\n}}', "mcp", "a")).toBe(
    '{"mcp": {\n  // about b\n  "b": 2\n}}',
  );
});
