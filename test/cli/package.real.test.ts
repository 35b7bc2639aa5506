import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root } from "../../scripts/commands.mjs";
import { findProgram } from "../../scripts/programs.mjs";
import { realAgent, scratch } from "../support/bench.ts";
import { launch, loadedBy } from "../support/cli.ts";
import { FULL } from "../support/matrix.ts";
import { withSandbox } from "../support/sandbox.ts";

test("a session loads no other agent's driver", async () => {
  const t = await realAgent("codex");
  t.model.play([{ text: "Hello." }]);
  const { code, loaded } = await loadedBy([join(root, "test/fixtures/host.mjs"), JSON.stringify(t.options())], {
    env: {},
  });
  expect([code, ...new Set(loaded.match(/(?<=dist\/agents\/)\w+/g))]).toEqual([0, "codex"]);
});

test("the demo shows a denial, a hand-over and the diff, and says so where it has no sandbox", async () => {
  // Only Node, npm, git and a shell are on this PATH.
  const bin = scratch();
  for (const name of ["npm", "git", "sh", "bash", "env"]) symlinkSync(findProgram(name), join(bin, name));
  const env = { PATH: FULL ? process.env.PATH : bin, HOME: scratch() };
  const { code, stdout } = await launch(
    process.execPath,
    [join(root, "scripts/demo-repair.mjs"), FULL ? "all" : "codex"],
    { env },
  ).done;
  expect(stdout).toMatch(
    /model is scripted.*denied by a rule.*claude takes over from codex.*\$ reins diff.*\+.*year % 400/s,
  );
  expect([code, stdout.includes("The sandbox does not work here")], stdout).toEqual([
    0,
    !FULL || !findProgram("bwrap"),
  ]);
});

withSandbox("the README's picture is what a run prints today, but for times and ids", async () => {
  const [path, env] = [join(scratch(), "run.svg"), { PATH: process.env.PATH, HOME: scratch() }];
  expect((await launch(process.execPath, [join(root, "scripts/picture.mjs"), path], { env }).done).code).toBe(0);
  const rows = (file) =>
    readFileSync(file, "utf8")
      .split("\n")
      .slice(1)
      .filter((row) => !/\[sandbox\]|limit|· session|bash: /.test(row));
  expect(rows(path).join()).toMatch(/A deny rule names that path.*year % 400/);
  expect(rows(join(root, "docs/run.svg")), "run: node scripts/picture.mjs").toEqual(rows(path));
});
