import { renameSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch, writeFiles } from "../support/bench.ts";
import { exceptions, judge } from "./policy-bench.ts";

function setUp(deny, files) {
  const root = scratch(Object.fromEntries(files.split(/\s+/).map((name) => [name, ""])));
  const places = { cwd: join(root, "app"), home: join(root, "home"), addDirs: [join(root, "lib")] };
  const bench = judge({ mode: "allow-all", deny }, places);
  const denied = async (kind = "read") =>
    (await bench.policy.deniedPaths(kind)).map((one) => relative(root, one)).sort();
  return { ...bench, root, denied };
}

test("the denied paths are those that exist, in every root and wherever a pattern starts", async () => {
  const { denied, root } = setUp(
    ["read(**/.env)", "read(keys)", "read(~/notes)", "read(~/*.pem)", "read(~/absent)", "edit(src/*.lock)", "bash"],
    `app/.env app/a/b/.env app/keys/one app/keys/.env app/src/a.lock app/src/deep/b.lock app/real lib/.env
     home/notes/a home/a.pem home/deep/b.pem home/.env`,
  );
  symlinkSync("../real", join(root, "app/a/.env"));
  symlinkSync("nowhere", join(root, "app/src/.env"));
  expect(await denied()).toEqual("app/.env app/a/b/.env app/keys app/real home/a.pem home/notes lib/.env".split(" "));
  expect(await denied("edit")).toEqual(["app/src/a.lock"]);
});

test.each([
  ["at once", 0],
  ["once the listings are trusted", 60_000],
])("a file that comes, moves or goes is noticed %s", async (_, laterMs) => {
  const { denied, root, call } = setUp(["read(**/.env)"], "app/a/b/keep app/c/keep");
  if (laterMs > 0) {
    await vi.waitUntil(() => Date.now() - statSync(join(root, "app/c")).ctimeMs > 100);
    vi.setSystemTime(Date.now() + laterMs);
    onTestFinished(() => void vi.useRealTimers());
  }
  expect([await denied(), await call("Grep", {})]).toEqual([[], "allow"]);
  const { atime, mtime } = statSync(join(root, "app/a/b"));
  writeFiles(root, { "app/a/b/.env": "" });
  utimesSync(join(root, "app/a/b"), atime, mtime);
  expect([await denied(), await call("Grep", {})]).toEqual([["app/a/b/.env"], "deny"]);
  renameSync(join(root, "app/a"), join(root, "app/c/a"));
  expect(await denied()).toEqual(["app/c/a/b/.env"]);
  vi.useRealTimers();
  rmSync(join(root, "app/c"), { recursive: true });
  expect([await denied(), await call("Grep", {})]).toEqual([[], "allow"]);
});

test("a deny pattern also means what it does to Claude Code, and an allow pattern does not", async () => {
  const deny = ["Read(/diary.txt)", "Edit(/src/made/**)", "Read(//only-absolute)", "Read(keys/[ab].pem)"];
  const { read, write, denied } = setUp(deny, "app/diary.txt");
  const paths = ["diary.txt", "/diary.txt", "/only-absolute", "keys/a.pem", "keys/[ab].pem"];
  expect(await exceptions(read, "deny", paths)).toEqual([]);
  expect(await exceptions(read, "allow", ["src/diary.txt", "only-absolute", "keys/c.pem"])).toEqual([]);
  expect([await write("src/made/a"), await write("src/a"), await denied()]).toEqual([
    "deny",
    "allow",
    ["app/diary.txt"],
  ]);
  const allowing = judge({ allow: ["Edit(/src/**)"] });
  expect([await allowing.write("src/a"), await allowing.write("/src/a")]).toEqual(["ask", "allow"]);
});
