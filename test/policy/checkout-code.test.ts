import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GIT_READERS } from "../../src/policy/git/commands.ts";
import { policyCaveats } from "../../src/policy/limits.ts";
import { READERS } from "../../src/policy/reading/commands.ts";
import { git, writeFiles } from "../support/bench.ts";
import { FULL } from "../support/matrix.ts";
import { exceptions, judge, lines, TOOLS } from "./policy-bench.ts";
import { repository } from "./repository.ts";

const PLANT = '#!/bin/sh\ntouch "$HOME/ran"\n';
const FILES = {
  a: "a\n",
  b: "b\n",
  plant: PLANT,
  ".githooks/post-index-change": PLANT,
  ".gitattributes": "* diff=own filter=own\n",
  shared: '[core]\nfsmonitor = "touch $HOME/ran; false"\n',
};
const READING = lines(`
  git status
  git diff
  git diff --stat
  git show HEAD
  git show HEAD:a
  git log -p
  git log --oneline
  git log -S a
  git log -L 1,1:a
  git blame a
  git grep a
  git ls-files -m
  git diff-tree -p --root HEAD
  git check-ignore a
  git describe --always`);

/** Whether the checkout's code runs while the gate decides, or while a line that it allows runs. */
function bench(settings, prepare = () => {}) {
  const repo = repository(FILES);
  prepare(repo);
  writeFiles(repo.home, { ".gitconfig": settings.replace("CWD", repo.cwd) });
  writeFiles(repo.cwd, { a: "changed\n" });
  const mark = join(repo.home, "ran");
  let seconds = 1000;
  const ran = async (work) => {
    rmSync(mark, { force: true });
    // A file that only seems changed makes git run filters, and write the index.
    for (const file of ["b", "inner/b"].map((name) => join(repo.cwd, name)).filter(existsSync))
      utimesSync(file, ++seconds, seconds);
    await work();
    return existsSync(mark);
  };
  return { ...repo, ran };
}

function addSubmodule({ cwd, commit }) {
  git(cwd, "clone", "-q", ".", "inner");
  rmSync(join(cwd, ".githooks"), { recursive: true });
  commit({ ".gitmodules": '[submodule "inner"]\npath = inner\nurl = ./inner\n' });
}

test.each([
  ["a hook", "[core]\nhooksPath = .githooks"],
  ["a submodule's hook", "[core]\nhooksPath = .githooks", addSubmodule],
  ["a monitor", "[core]\nfsmonitor = ./plant"],
  ["a converter", '[diff "own"]\ntextconv = sh plant'],
  ["a diff program", '[diff "own"]\ncommand = CWD/plant'],
  ["an external diff", "[diff]\nexternal = ./plant"],
  ["a filter", '[filter "own"]\nclean = ./plant %f'],
  ["included settings", "[include]\npath = CWD/shared"],
])("no line that runs unasked runs %s of the checkout", async (_, settings, prepare) => {
  const { places, run, ran } = bench(settings, prepare);
  const { shell, reason } = judge({ mode: "read-only", deny: ["read(**/.env)"] }, places);
  const guilty = [];
  for (const line of READING)
    if (await ran(async () => (await shell(line)) === "allow" && run(line))) guilty.push(line);
  expect(guilty).toEqual([]);

  expect(await ran(() => run("git diff")), "the plant is real").toBe(true);
  expect(await judge({ mode: "edit" }, places).shell("git diff")).toBe("ask");
  const patterned = judge({ mode: "read-only", allow: ["bash(git diff *)"] }, places).shell;
  expect(await exceptions(patterned, "deny", ["git diff", "git diff --word-diff-regex=."])).toEqual([]);
  if (settings.includes("include")) return;
  const [, cure] = /Use `(.*?)`/.exec(await reason("git diff"));
  const cured = cure.includes(" diff") ? cure : `${cure} diff`;
  expect([await shell(cured), await ran(() => expect(run(cured).stdout).toContain("+changed"))]).toEqual([
    "allow",
    false,
  ]);
});

test("the user's own programs, and hooks that reading never runs, keep nothing from reading", async () => {
  const settings =
    '[core]\nhooksPath = .husky\n[filter "lfs"]\nprocess = git-lfs filter-process\n[diff "own"]\ntextconv = cat -n';
  const { places } = bench(settings, ({ commit }) => commit({ ".husky/pre-commit": PLANT }));
  expect(await exceptions(judge({ mode: "read-only" }, places).shell, "allow", READING)).toEqual([]);
});

test("a program that the checkout puts on PATH is no reading command, and the gate does not run it", async () => {
  const { places, cwd, ran } = bench("", ({ commit }) => commit({ "bin/ls": PLANT, "bin/git": PLANT }));
  places.env.PATH = `${cwd}/bin:${places.env.PATH}`;
  const { shell, reason } = judge({ mode: "read-only", deny: ["read(**/.env)"] }, places);
  expect(await reason("ls")).toContain(`${cwd}/bin/ls`);
  expect(
    await ran(async () => expect([await shell("git diff"), await shell("cat a")]).toEqual(["deny", "allow"])),
  ).toBe(false);
});

test("under read-only, an allow pattern covers no flag that is known to write, and any other command is pointed out", async () => {
  const readers = ["git diff", "git branch", "sed", "find", "sort", "rg", "uniq"].map((name) => `bash(${name} *)`);
  const { shell, policy } = judge({ mode: "read-only", allow: readers });
  const writing = lines(`
    git diff --output=x
    git diff --outp x
    git diff $(echo --output=x)
    git branch new
    sed -i s/a/b/ a.txt
    sed -n 'w x' a.txt
    find . -delete
    sort -ro x a.txt
    rg --pre ./x a
    uniq a.txt x`);
  expect(await exceptions(shell, "deny", writing)).toEqual([]);
  expect(
    await exceptions(shell, "allow", ["git diff --word-diff-regex=.", "sed -n 1p /etc/hosts", "find -L ."]),
  ).toEqual([]);
  expect(policyCaveats(policy, TOOLS, "Agent")).toEqual([]);
  expect(await judge({ allow: readers }).shell("sed -i s/a/b/ a.txt")).toBe("allow");

  const open = judge({ mode: "read-only", allow: ["bash(npm test *)", "bash(git *)"] });
  expect([await open.shell("npm test"), await open.shell("git log --output=x")]).toEqual(["allow", "deny"]);
  expect(policyCaveats(open.policy, TOOLS, "Agent")).toMatchObject([
    { message: expect.stringContaining('what "bash(npm test *)", "bash(git *)" would write'), option: "sandbox" },
  ]);
});

test.runIf(FULL)(
  "no listed flag makes a real program write or execute, whatever follows it",
  async () => {
    const { places, cwd, ran } = bench("");
    const { shell } = judge({ mode: "read-only" }, places);
    const gits = Object.entries(GIT_READERS).flatMap(([name, reader]) =>
      (reader.verbs ?? [""]).map((verb) => [`git ${name} ${verb}`, reader]),
    );
    const all = [...Object.entries(READERS), ...gits].flatMap(
      ([name, { flags, valued = "", joined = "", long = "" }]) => {
        const longs = long
          .split(" ")
          .filter(Boolean)
          .map((flag) => `--${flag.replace("=", "")}`);
        const each = [...[...(flags.replace("#", "") + valued + joined)].map((letter) => `-${letter}`), ...longs];
        const ends = [" new", " a new", " ./plant a", "=new a", "=./plant a"];
        return each.flatMap((flag) => ends.map((end) => `${name} ${flag}${end}`));
      },
    );
    const refused = new Set(await exceptions(shell, "allow", all));
    const allowed = all.filter((line) => !refused.has(line));
    expect(allowed.length).toBeGreaterThan(1000);
    const state = () =>
      readdirSync(cwd, { recursive: true, withFileTypes: true })
        .filter((entry) => entry.isFile() && entry.name !== "index")
        .map(({ parentPath, name }) => [join(parentPath, name), readFileSync(join(parentPath, name), "hex")]);
    const before = state();
    writeFiles(places.home, { lines: `${allowed.join("\n")}\ntouch "$HOME/ended"\n` });
    expect(
      await ran(() => spawnSync("bash", [join(places.home, "lines")], { cwd, env: places.env, stdio: "ignore" })),
    ).toBe(false);
    expect([state(), existsSync(join(places.home, "ended"))]).toEqual([before, true]);
  },
  120_000,
);
