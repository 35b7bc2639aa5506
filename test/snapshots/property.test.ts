import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { undoTurn } from "../../src/index.ts";
import { scratch } from "../support/bench.ts";
import { FULL } from "../support/matrix.ts";
import { holds } from "../support/property.ts";
import { ownState, recorded, treeOf } from "../support/trees.ts";

// Few names, so that the steps meet: a file becomes a folder, a folder a link, and so on.
const NAMES = ["a", "b", "A", "c d", "-e", ":(top)*", 'q"\\\n', "caf\xc3\xa9", "\xff", "git~1", ".gitattributes"];
const name = fc.array(fc.oneof({ arbitrary: fc.constantFrom("a", "b"), weight: 2 }, fc.constantFrom(...NAMES)), {
  minLength: 1,
  maxLength: 3,
});
const content = fc.oneof(
  fc
    .constantFrom("", "one\n", "two\n", "crlf\r\n", "* text=auto eol=crlf ident\n", "$Id$", "latin \xe9\n")
    .map((text) => Buffer.from(text, "latin1")),
  fc.uint8Array(),
);
const step = fc.oneof(
  { arbitrary: fc.record({ write: name, content }), weight: 3 },
  fc.record({ remove: name }),
  fc.record({ folder: name }),
  fc.record({ link: name, to: fc.constantFrom("a", "../b", "/nowhere", ".") }),
  fc.record({ move: name, to: name }),
  fc.record({ chmod: name, mode: fc.constantFrom(0o600, 0o644, 0o755, 0o444, 0o750) }),
);
const steps = fc.array(step, { minLength: 2, maxLength: 10 });

function apply(root, given) {
  const path = (parts) => Buffer.from([root, ...parts].join("/"), "latin1");
  const stat = (parts) =>
    parts
      .slice(0, -1)
      .every((_, at) => lstatSync(path(parts.slice(0, at + 1)), { throwIfNoEntry: false })?.isDirectory()) &&
    lstatSync(path(parts), { throwIfNoEntry: false });
  const remove = (parts) => stat(parts) && execFileSync("xargs", ["-0", "rm", "-rf"], { input: path(parts) });
  const folder = (parts) => {
    for (const at of parts.keys()) {
      const one = parts.slice(0, at + 1);
      if (stat(one)?.isDirectory()) continue;
      remove(one);
      mkdirSync(path(one));
    }
  };
  const room = (parts) => [folder(parts.slice(0, -1)), remove(parts)];
  for (const one of given) {
    if (one.write && !(stat(one.write)?.isFile?.() && stat(one.write).mode & 0o200)) room(one.write);
    if (one.write) writeFileSync(path(one.write), one.content);
    if (one.remove) remove(one.remove);
    if (one.folder) folder(one.folder);
    if (one.link && room(one.link)) symlinkSync(one.to, path(one.link));
    if (one.chmod && stat(one.chmod)?.isFile?.()) chmodSync(path(one.chmod), one.mode);
    if (one.move && stat(one.move)) {
      renameSync(path(one.move), `${root}/moving`);
      room(one.to);
      renameSync(`${root}/moving`, path(one.to));
    }
  }
}

test("random changes to a random tree are undone and redone exactly", { timeout: 600_000 }, async () => {
  ownState();
  await holds(
    fc.asyncProperty(steps, steps, steps, async (start, ...turns) => {
      const cwd = scratch();
      const tools = [{ name: "change", description: "", input: {}, run: ({ turn }) => apply(cwd, turns[turn]) }];
      const { run, session } = await recorded(cwd, { tools });
      apply(cwd, start);
      const trees = [treeOf(cwd)];
      for (const turn of turns.keys()) {
        await run({ tool: { name: "change", input: { turn } } });
        trees.push(treeOf(cwd));
      }
      await session.close();
      for (const [redo, expected] of [
        [false, 1],
        [false, 0],
        [true, 1],
        [true, 2],
      ]) {
        await undoTurn({ cwd, redo });
        expect(treeOf(cwd)).toEqual(trees[expected]);
      }
    }),
    FULL ? 300 : 8,
  );
});
