import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { beforeEach, expect, test, vi } from "vitest";
import { diffTurn, undoTurn } from "../../src/index.ts";
import { Store } from "../../src/snapshots/store.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";
import { ownState, recorded, treeOf } from "../support/trees.ts";

let env;
beforeEach(() => {
  env = ownState();
});
const check = (store) =>
  execFileSync("git", ["fsck", "--no-dangling"], { env: { ...env, ...store.placing }, stdio: "pipe" });

test("the home folder, a folder above it, and one that holds the store are refused", async () => {
  for (const cwd of [env.HOME, dirname(env.HOME), "/", env.XDG_STATE_HOME])
    expect(await failureOf(recorded(cwd))).toMatchObject({
      code: "invalid_options",
      message: expect.stringContaining("cannot record"),
    });
});

test("it is for its owner alone", async () => {
  const cwd = scratch({ a: "a" });
  await (await recorded(cwd)).run("true");
  expect(statSync(new Store(cwd).path).mode & 0o777).toBe(0o700);
});

test("past its limit it drops the oldest turns, and the latest can still be undone", async () => {
  vi.stubEnv("REINS_SNAPSHOTS_MB", "1");
  const cwd = scratch({ kept: "kept" });
  const { run } = await recorded(cwd);
  const turns = [];
  let before;
  for (let count = 0; count < 6; count++) {
    before = treeOf(cwd);
    turns.push(await run("head -c 300000 /dev/urandom > noise; echo x >> kept"));
  }
  const store = new Store(cwd);
  expect(Number.parseInt(execFileSync("du", ["-sk", `${store.path}/git/objects`]), 10)).toBeLessThan(1200);
  expect(await failureOf(turns[0].diff())).toMatchObject({ code: "turn_not_found" });
  await turns.at(-1).undo();
  check(store);
  expect(treeOf(cwd)).toEqual(before);
});

test("a folder larger than the limit fails the turn before its prompt, and one that grows so gives a warning", async () => {
  vi.stubEnv("REINS_SNAPSHOTS_MB", "1");
  const { run, fake } = await recorded(scratch());
  const grown = await run("truncate -s 2M large");
  expect([grown.outcome.status, grown.outcome.warnings]).toEqual([
    "completed",
    [expect.stringMatching(/not recorded.*\.gitignore/)],
  ]);
  const refused = await run("true");
  expect([refused.outcome.error.code, fake.prompts.length, await refused.undo()]).toEqual(["snapshot_failed", 1, []]);
});

test("sessions in several processes share it, and each turn holds its own change", async () => {
  const cwd = scratch();
  const names = ["a", "b", "c", "d"];
  const runs = await Promise.all(
    names.map((name) => {
      const script = `${scratch({ script: { formatVersion: 1, steps: [{ shell: `echo ${name} > ${name}` }, { text: "Done." }] } })}/script`;
      return reins(["ask", "--json", "--script", script, "--mode", "allow-all", "--snapshots", "Go."], { cwd, env })
        .done;
    }),
  );
  for (const [index, { stdout }] of runs.entries())
    expect(await diffTurn({ cwd, turnId: JSON.parse(stdout).turnId })).toContain(`+${names[index]}\n`);
  check(new Store(cwd));
});

test("the store of a folder that has been gone for a week is removed", async () => {
  const [old, recent, kept] = [scratch(), scratch(), scratch()];
  for (const cwd of [old, recent, kept]) await (await recorded(cwd)).session.close();
  for (const cwd of [old, recent]) rmSync(cwd, { recursive: true });
  for (const cwd of [old, kept]) utimesSync(new Store(cwd).path, 0, 0);
  await recorded(scratch());
  expect([old, recent, kept].map((cwd) => existsSync(new Store(cwd).path))).toEqual([false, true, true]);
});

test("a store of format 1 opens, and one of a later format is refused", async () => {
  const cwd = scratch({ "edited.txt": "after\n", "made.txt": "made\n" });
  const store = new Store(cwd);
  cpSync(new URL("../fixtures/formats/snapshots-1", import.meta.url), store.path, { recursive: true });
  expect(await diffTurn({ cwd })).toMatch(/-before\n\+after.*-gone.*\+made/s);
  await undoTurn({ cwd });
  expect([
    Object.keys(treeOf(cwd)),
    readFileSync(`${cwd}/edited.txt`, "utf8"),
    statSync(`${cwd}/gone.txt`).mode & 0o777,
  ]).toEqual([["/edited.txt", "/gone.txt"], "before\n", 0o600]);
  writeFileSync(`${store.path}/store.json`, '{"formatVersion":2}');
  expect(await failureOf(diffTurn({ cwd }))).toMatchObject({
    code: "invalid_file",
    message: expect.stringContaining("Update reins"),
  });
});
