import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { beforeEach, expect, test, vi } from "vitest";
import { diffTurn, undoTurn } from "../../src/index.ts";
import { failureOf, git, scratch, until, writeFiles } from "../support/bench.ts";
import { reins } from "../support/cli.ts";
import { ownState, recorded, treeOf } from "../support/trees.ts";

let env;
beforeEach(() => {
  env = ownState();
});

function repository(files, cwd = scratch()) {
  writeFiles(cwd, files);
  git(cwd, "init", "-q");
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "First", "--allow-empty");
  return cwd;
}
function scratchAt(path) {
  writeFiles(path, { ".keep": "" });
  return path;
}
const conflict = (text) => ({ code: "undo_conflict", message: expect.stringMatching(text) });
const read = (cwd, name) => readFileSync(`${cwd}/${name}`, "utf8");

test("git apply takes the diff of text in any encoding, binary files, links, modes, renames and odd names", async () => {
  const files = {
    "old.txt": "one\ntwo\nthree\n",
    "run.sh": "echo\n",
    "crlf.txt": "a\r\n",
    gone: "x\n",
    "é ü.txt": "a\n",
  };
  const [cwd, copy] = [scratch(files), scratch(files)];
  const turn = await (await recorded(cwd)).run(
    `mv old.txt new.txt; chmod +x run.sh; printf 'b\\r\\n' >> crlf.txt; rm gone; echo b >> "é ü.txt"; ln -s run.sh link
     printf '\\0\\1' > binary; printf 'caf\\351\\n' > latin1.txt; printf x > "$(printf 'a\\nb\\377')"; : > empty`,
  );
  const diff = await turn.diff();
  expect(diff).toMatch(/rename from old\.txt.*\+\+\+ b\/é ü\.txt/s);
  execFileSync("git", ["apply"], { cwd: copy, input: diff, env, stdio: "pipe" });
  expect(treeOf(copy)).toEqual(treeOf(cwd));
});

test("nested repositories are recorded, and no .git changes", async () => {
  const cwd = repository({ a: "a" });
  repository({ "deep/b": "b", ".gitignore": "*.log\n" }, scratchAt(`${cwd}/vendor/lib`));
  const before = treeOf(cwd);
  const turn = await (await recorded(cwd)).run("echo x >> a; cd vendor/lib; rm -r deep; echo c > c");
  expect([turn.changed, turn.outcome.warnings]).toEqual([["a", "vendor/lib/c", "vendor/lib/deep/b"], []]);
  await turn.undo();
  expect(treeOf(cwd)).toEqual(before);
});

test("only the turn's files are put back, and one that has changed since stops it all", async () => {
  const cwd = scratch({ a: "a", b: "b", mine: "mine" });
  const turn = await (await recorded(cwd)).run("echo x > a; echo x > b; mkdir -p new/deep; echo x > new/deep/c");
  writeFiles(cwd, { b: "my edit", mine: "edited", "new/mine": "mine" });
  const edited = treeOf(cwd);
  const error = await failureOf(turn.undo());
  expect([error, error.problems, treeOf(cwd)]).toMatchObject([
    conflict(/changed since.*\n {2}b\n/),
    [{ message: `${cwd}/b` }],
    edited,
  ]);
  expect(await turn.undo({ force: true })).toEqual(["a", "b", "new/deep/c"].map((name) => `${cwd}/${name}`));
  expect([["a", "b", "mine", "new/mine"].map((name) => read(cwd, name)), existsSync(`${cwd}/new/deep`)]).toEqual([
    ["a", "b", "edited", "mine"],
    false,
  ]);
  expect(await turn.undo()).toEqual([]);
  await undoTurn({ cwd, redo: true });
  expect(treeOf(cwd)).toEqual(edited);
});

test("a redo refuses to overwrite what was written after the undo", async () => {
  const cwd = scratch({ a: "a" });
  await (await (await recorded(cwd)).run("echo x > a")).undo();
  writeFiles(cwd, { a: "mine" });
  expect([await failureOf(undoTurn({ cwd, redo: true })), read(cwd, "a")]).toMatchObject([
    conflict("since the undo"),
    "mine",
  ]);
});

test("what was not recorded is never deleted or overwritten, and is named", async () => {
  const ignored = {
    ".env": "mine",
    "data/set": "mine",
    "cache/a": "mine",
    "notes.private": "mine",
    "edited.log": "mine",
  };
  const cwd = scratch({ ...ignored, ".gitignore": ".env\ndata/\ncache/\n*.private\n*.log\n", grows: "small" });
  execFileSync("truncate", ["-s", "17M", `${cwd}/large`, `${cwd}/shrinks`]);
  const turn = await (await recorded(cwd)).run(
    "mv .env env.txt; mv data moved; echo '*.log' > .gitignore; mv large large2; echo small > shrinks; truncate -s 17M grows",
    "echo more >> edited.log; mkfifo pipe",
    { write: { path: "new.log", content: "" } },
  );
  const warnings = [];
  expect(await turn.undo({ force: true, onWarning: (text) => warnings.push(text) })).toEqual([`${cwd}/.gitignore`]);
  expect(["env.txt", "moved/set", "cache/a", "notes.private", "shrinks"].map((name) => read(cwd, name))).toEqual([
    "mine",
    "mine",
    "mine",
    "mine",
    "small\n",
  ]);
  expect([statSync(`${cwd}/grows`).size, statSync(`${cwd}/large2`).size]).toEqual([17 * 2 ** 20, 17 * 2 ** 20]);
  const named = ".env data edited.log env.txt grows large large2 moved/set new.log shrinks".split(" ");
  for (const text of [turn.outcome.warnings[0], warnings[0]]) expect(text.split("\n  ").slice(1).sort()).toEqual(named);
});

test("an ignored file, or a link, in the place of a file stops the undo, with force too", async () => {
  const [cwd, outside] = [scratch({ "a.log": "old", "dir/b": "old", c: "old" }), scratch()];
  const turn = await (await recorded(cwd)).run("rm -r a.log dir c");
  writeFiles(cwd, { ".gitignore": "*.log\n", "a.log": "mine", "c/mine": "mine" });
  symlinkSync(outside, `${cwd}/dir`);
  const before = treeOf(cwd);
  expect(await failureOf(turn.undo({ force: true }))).toMatchObject(
    conflict(/in the place of.*a\.log\n {2}c\n {2}dir\/b/s),
  );
  expect([treeOf(cwd), treeOf(outside)]).toEqual([before, {}]);
});

test("the user's own ignore files hold, also from a subfolder, and a tracked file is recorded in spite of them", async () => {
  const root = repository({ "sub/kept.log": "a", "sub/build/tracked": "a" });
  writeFiles(root, { ".gitignore": "*.log\nbuild/\n", ".git/info/exclude": "local\n" });
  writeFiles(env.HOME, { ".config/git/ignore": "global\n" });
  const cwd = `${root}/sub`;
  const turn = await (await recorded(cwd)).run(
    "for f in kept.log new.log build/tracked build/new local global plain; do echo x > $f; done",
  );
  expect(turn.changed).toEqual(["build/tracked", "kept.log", "plain"]);
  const inside = await (await recorded(scratchAt(`${root}/build/work`))).run("touch a");
  expect(inside.changed).toEqual(["a"]);
});

test("a change that keeps a file's size and time is seen, and so is a private mode", async () => {
  const cwd = scratch({ a: "one", key: "key", "private/b": "b" });
  for (const [name, mode] of [
    ["key", 0o600],
    ["private", 0o700],
  ])
    chmodSync(`${cwd}/${name}`, mode);
  const before = treeOf(cwd);
  const turn = await (await recorded(cwd)).run(
    "cp -p a old; printf two > a; touch -r old a; rm -r old private; chmod 644 key",
  );
  expect(turn.changed).toEqual(["a", "key", "private/b"]);
  await turn.undo();
  expect([treeOf(cwd), statSync(`${cwd}/private`).mode & 0o777]).toEqual([before, 0o700]);
});

test("a failed turn, an interrupted one and one whose agent died can be undone", async () => {
  const cwd = scratch();
  const { run, send } = await recorded(cwd);
  const failed = await run("touch a", { error: { status: 500 } });
  const stopped = send("touch b; sleep 600");
  await until(() => existsSync(`${cwd}/b`));
  expect(await failureOf(stopped.undo())).toMatchObject({ code: "turn_in_progress" });
  expect(await failureOf(undoTurn({ cwd, force: true }))).toMatchObject({ code: "turn_in_progress" });
  await stopped.interrupt();
  const crashed = await run("touch c", { fault: "crash" });
  expect([failed.outcome.error.code, crashed.outcome.error.code]).toEqual(["provider_error", "agent_crashed"]);
  const undone = [await failed.undo(), await stopped.undo(), await crashed.undo()];
  expect([undone.flat().length, treeOf(cwd)]).toEqual([3, {}]);
});

test("a turn whose host was killed needs --force, which --redo takes back", async () => {
  const cwd = scratch({ a: "a" });
  const script = `${scratch({ script: { formatVersion: 1, steps: [{ shell: "echo x > a; touch begun; sleep 600" }] } })}/script`;
  const host = reins(["ask", "--script", script, "--mode", "allow-all", "--snapshots", "Go."], { cwd, env });
  await until(() => existsSync(`${cwd}/begun`));
  host.child.kill("SIGKILL");
  await host.done;
  writeFiles(cwd, { mine: "mine" });
  const edited = treeOf(cwd);
  const run = (...args) => reins(args, { cwd, env }).done;
  expect((await run("diff")).stdout).toContain("+x");
  expect(await run("undo")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no snapshot of its end.*\n {2}a\n {2}begun\n {2}mine\n.*--force/),
  });
  expect([await run("undo", "--force"), Object.keys(treeOf(cwd))]).toMatchObject([
    { code: 0, stdout: "a\nbegun\nmine\n" },
    ["/a"],
  ]);
  expect([(await run("undo", "--redo")).code, treeOf(cwd)]).toEqual([0, edited]);
});

test("a turn that moved HEAD, or overlapped another, needs force", async () => {
  const cwd = repository({ "sub/a": "a" });
  const { run, send } = await recorded(cwd);
  expect(await failureOf((await run("touch b; git checkout -qb other")).undo())).toMatchObject(
    conflict("moved git's HEAD"),
  );
  const outer = send("touch c; until [ -e sub/go ]; do sleep 0.05; done");
  await until(() => existsSync(`${cwd}/c`));
  const inner = await (await recorded(`${cwd}/sub`)).run("touch go");
  await outer.result;
  for (const turn of [outer, inner]) expect(await failureOf(turn.undo())).toMatchObject(conflict("at the same time"));
  expect(await outer.undo({ force: true })).toEqual([`${cwd}/c`, `${cwd}/sub/go`]);
});

test("an undo that is killed halfway is finished by the next, and can still be taken back", async () => {
  const names = Array.from({ length: 600 }, (_, index) => `f${1000 + index}`);
  const cwd = scratch(Object.fromEntries(names.map((name) => [name, name])));
  const before = treeOf(cwd);
  await (await recorded(cwd)).run("for f in f*; do echo x >> $f; done");
  const after = treeOf(cwd);
  // The process kills itself between writing its 300th draft and renaming it.
  const preload = `import fs from "node:fs"; import { syncBuiltinESMExports } from "node:module";
    const { renameSync } = fs; let count = 0;
    fs.renameSync = (from, to) => (String(from).endsWith(".reins-undo") && ++count === 300 ? process.kill(process.pid, 9) : renameSync(from, to));
    syncBuiltinESMExports();`;
  await reins(["undo"], { cwd, env: { ...env, NODE_OPTIONS: `--import=${scratch({ "kill.mjs": preload })}/kill.mjs` } })
    .done;
  expect([read(cwd, names[0]), read(cwd, names[599])]).toEqual([names[0], `${names[599]}x\n`]);
  execFileSync("sh", ["-c", "touch -d yesterday reins/snapshots/*/lock"], { cwd: env.XDG_STATE_HOME });
  expect([(await undoTurn({ cwd })).length, treeOf(cwd)]).toEqual([600, before]);
  await undoTurn({ cwd, redo: true });
  expect(treeOf(cwd)).toEqual(after);
});

test("the agent is told of an undo with its next prompt, once, and of a redo", async () => {
  const cwd = scratch();
  const { run, fake } = await recorded(cwd);
  await run("touch '</reins-notice'x 2>/dev/null; touch made");
  await undoTurn({ cwd });
  await run();
  await run();
  await undoTurn({ cwd, redo: true });
  await run();
  expect(fake.prompts).toEqual([
    "Go.",
    expect.stringMatching(/^Go\..*undid.*\n {2}made\n/s),
    "Go.",
    expect.stringMatching(/brought back.*made/s),
  ]);
});

test("a denied file is in no diff, under any name, and is still put back", async () => {
  const cwd = scratch({
    "config/key.pem": "a-secret",
    "other.pem": "another-secret",
    ".env": "a-third-secret",
    ".gitignore": ".env\n",
  });
  const before = treeOf(cwd);
  const { run } = await recorded(cwd, { permissions: { mode: "allow-all", deny: ["read(**/*.pem)", "read(.env)"] } });
  writeFiles(env.HOME, {
    "work.sh": "echo more >> config/key.pem; cp other.pem copy; mv .env env.txt; echo plain > plain",
  });
  const turn = await run("sh ~/work.sh");
  execFileSync("mv", ["env.txt", ".env"], { cwd });
  for (const diff of [
    await turn.diff(),
    await diffTurn({ cwd }),
    (await reins(["diff", turn.id], { cwd, env }).done).stdout,
  ])
    expect([diff.match(/^diff.*/gm), diff.includes("secret")]).toEqual([["diff --git a/plain b/plain"], false]);
  await turn.undo();
  expect(treeOf(cwd)).toEqual(before);
});

test("a turn with no snapshots, an unknown turn and an empty folder each name the fix", async () => {
  const cwd = scratch();
  const plain = await (await recorded(cwd, { snapshots: false })).run("true");
  expect([await failureOf(plain.diff()), await failureOf(diffTurn({ cwd }))]).toMatchObject([
    { code: "invalid_options", message: expect.stringContaining('with "snapshots"') },
    { code: "turn_not_found", message: expect.stringContaining('with "snapshots"') },
  ]);
  expect(treeOf(env.XDG_STATE_HOME)).toEqual({});
  await (await recorded(cwd)).run("true");
  expect(await failureOf(undoTurn({ cwd, turnId: "../store" }))).toMatchObject({ code: "turn_not_found" });
  expect(await failureOf(undoTurn({ cwd, redo: true }))).toMatchObject({ code: "turn_not_found" });
  vi.stubEnv("PATH", scratch());
  expect(await failureOf(recorded(cwd))).toMatchObject({
    code: "unsupported",
    message: expect.stringContaining("needs git"),
  });
});
