import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { unifiedDiff } from "../../src/driver/kit/diff.ts";
import { parsePatch } from "../../src/driver/kit/patch.ts";
import { describeCall, rewriteCall } from "../../src/driver/tool-table.ts";
import { holds } from "../support/property.ts";

const PLACES = { cwd: "/project", home: "/home/user" };
const TABLE = {
  Write: { tool: "edit", path: "file", content: "text" },
  Find: { tool: "read", path: "in", glob: "pattern", searches: "names" },
  Run: { tool: "bash", command: "cmd" },
};
const call = (nativeTool, nativeInput) => describeCall(TABLE, { callId: "1", nativeTool, nativeInput }, PLACES);

test("a diff turns the old text into the new, also when they share nothing", () => {
  const text = fc.array(fc.constantFrom("a", "b", "", "-- c")).map((lines) => lines.join("\n"));
  holds(
    fc.property(
      text,
      text,
      (before, after) => void expect(applyPatch(before, unifiedDiff("f", before, after))).toBe(after),
    ),
  );
  const [before, after] = ["old", "new"].map((word) =>
    Array.from({ length: 3000 }, (_, n) => `${word} ${n}`).join("\n"),
  );
  expect(applyPatch(before, unifiedDiff("f", before, after))).toBe(after);
});

test("a patch gives each change, and both ends of a move", () => {
  const patch =
    "*** Begin Patch\n*** Add File: a\n+one\n*** Update File: b\n*** Move to: c\n@@\n keep\n-old\n+new\n*** Delete File: d\n*** End Patch";
  expect(parsePatch(patch)).toEqual([
    { kind: "write", path: "a", content: "one\n" },
    { kind: "delete", path: "b", moves: true },
    { kind: "replace", path: "c", oldText: "keep\nold\n", newText: "keep\nnew\n" },
    { kind: "delete", path: "d" },
  ]);
});

test("no file in a patch is missed, whatever surrounds its header", () => {
  const blank = fc.constantFrom("", " ", "\t", "\u00a0", "\u0085");
  const action = fc.constantFrom("Add File", "Update File", "Delete File", "Move to");
  const header = fc.record({
    before: blank,
    after: blank,
    action,
    path: fc.stringMatching(/^[a-z./]{1,8}$/),
    body: fc.constantFrom("", "+x", "@@", "junk"),
  });
  holds(
    fc.property(fc.array(header), fc.constantFrom("\n", "\r\n"), (headers, end) => {
      const patch = headers
        .flatMap((one) => [`${one.before}*** ${one.action}: ${one.path}${one.after}`, one.body])
        .join(end);
      expect(new Set(parsePatch(patch).map(({ path }) => path))).toEqual(new Set(headers.map(({ path }) => path)));
    }),
  );
});

test("the common keys come from the native ones, and never from the model", () => {
  expect(call("Write", { file: "~/a", paths: ["/project/harmless"] }).input.paths).toEqual(["/home/user/a"]);
  expect(call("Run", { cmd: "rm x", command: "ls" }).input.command).toBe("rm x");
  expect(call("constructor", {})).toMatchObject({ tool: "constructor", spec: {} });
});

test.each([
  ["**/*.ts", ["/project"]],
  ["/etc/*", ["/project", "/etc"]],
  ["../*", ["/project", "/project/../"]],
  ["*/../../*", ["/project", "/"]],
  ["{a,/etc}/*", ["/project", "/"]],
])("the pattern %s searches %j", (pattern, paths) => {
  expect(call("Find", { pattern }).input.paths).toEqual(paths);
});

test("a change to a common key reaches the native key", () => {
  const original = call("Write", { file: "a", text: "x" });
  expect(rewriteCall(original, { ...original.input, paths: ["/project/b"] }, PLACES).nativeInput).toEqual({
    file: "/project/b",
    text: "x",
  });
  expect(() => rewriteCall(original, { paths: ["a", "b"] }, PLACES)).toThrow("cannot be changed");
});
