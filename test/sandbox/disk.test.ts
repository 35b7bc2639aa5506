import { mkdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { HIDDEN, START_UP } from "../../src/sandbox/hidden.ts";
import { git, scratch, until, writeFiles } from "../support/bench.ts";
import { sandboxed, withSandbox as test } from "../support/sandbox.ts";

const write = (path) => ({ write: { path, content: "x" } });

test("every listed place is hidden, the rest of the disk is readable, and the docs have the list", async () => {
  const root = scratch();
  const within = (folder, names) => names.map((name) => `${folder}/${name}`);
  const places = [
    ...within("home", HIDDEN.home),
    ...within("home/.config", HIDDEN.config),
    ...within("home/.local/share", HIDDEN.data),
    ...within("home/.local/state", HIDDEN.state),
    ...within("named", HIDDEN.named),
  ];
  writeFiles(root, Object.fromEntries([...places.map((one) => [one, "a-secret"]), ["home/.config/open", "plain"]]));
  const env = Object.fromEntries(HIDDEN.named.map((name) => [name, `${root}/named/${name}`]));
  const { run, turn } = await sandboxed({ root, env });
  expect(await run("grep -rs -h . ..")).not.toContain("a-secret");
  expect([await run("cat ~/.config/open"), await run({ read: "~/.config/open" })]).toEqual(["plain", "plain"]);
  const { result } = await turn(...places.map((one) => ({ read: `${root}/${one}` })));
  expect(result.denials.length).toBe(places.length);
  const page = readFileSync(new URL("../../docs/sandbox.md", import.meta.url), "utf8");
  expect([...Object.values(HIDDEN), START_UP].flat().filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});

test("a log-in that is replaced while a command runs stays hidden", async () => {
  const root = scratch({ "home/.claude.json": "old" });
  const { run, has, home, cwd } = await sandboxed({ root });
  const output = run("touch begun; until [ -e go ]; do sleep 0.05; done; cat ~/.claude.json*");
  await until(() => has("begun"));
  writeFileSync(`${home}/next`, "a-secret");
  renameSync(`${home}/next`, `${home}/.claude.json`);
  writeFileSync(`${cwd}/go`, "");
  expect(await output).toContain("No such file");
});

test("a denied file cannot be had by a link, a move, an unmount or another process", async () => {
  const permissions = { mode: "allow-all", deny: ["read(config/deep/key)", "read(**/.env)", "edit(locked)"] };
  const { run, has, cwd } = await sandboxed({ permissions }, { "config/deep/key": "a-secret", "locked/a": "" });
  writeFiles(cwd, {
    "later/.env": "a-secret",
    "try.sh": `ln config/deep/key hard; ln -s config/deep/key soft; mv config moved; mv config/deep out; umount config/deep/key
      unshare -rm sh -c 'umount config/deep/key; cat config/deep/key'; touch locked/b /proc/1/root/$PWD/../out
      cat /proc/*/root/$PWD/config/deep/key; [ -w /proc/sys/kernel/core_pattern ] && echo a-secret`,
  });
  expect(await run("sh try.sh")).not.toContain("a-secret");
  expect(await run("grep -R secret . --exclude=try.sh")).not.toContain("a-secret");
  expect([await run({ read: "soft" }), has("locked/b"), has("../out")]).toEqual([
    expect.stringContaining("denied"),
    false,
    false,
  ]);
});

test("a denied folder above the project leaves the project, and the user is told what was stopped", async () => {
  const root = scratch({ "notes/diary": "a-secret" });
  const { turn, has } = await sandboxed({ root, sandbox: { denyRead: [".."] } }, { "sub/a": "" });
  const { of } = await turn("touch made; cat ../notes/diary");
  expect([has("made"), of("tool_result")[0].output.includes("a-secret")]).toEqual([true, false]);
  const inner = await sandboxed({ sandbox: { denyRead: ["sub"] } }, { "sub/a": "" });
  expect((await inner.turn("cat sub/a")).result.warnings).toEqual([
    expect.stringMatching(/stopped a read: cat: sub\/a.*denyRead/s),
  ]);
});

test("writePaths, write and addDirs say what can be written, for commands and tools alike", async () => {
  const root = scratch({ "added/.claude/settings.json": "{}" });
  const options = { root, addDirs: ["../added"], sandbox: { write: ["~/.cache/new"] } };
  const paths = ["a", "src/a", "../added/a", "../added/.claude/a", "../home/.cache/new/a", "../home/a"];
  const attempt = async (permissions, suffix) => {
    const { turn, has } = await sandboxed({ ...options, permissions }, { "src/old": "" });
    await turn(
      `touch ${paths.map((one) => `${one}-shell-${suffix}`).join(" ")}`,
      ...paths.map((one) => write(`${one}-tool-${suffix}`)),
    );
    return ["shell", "tool"].map((way) => paths.filter((one) => has(`${one}-${way}-${suffix}`)));
  };
  const wide = ["a", "src/a", "../added/a", "../home/.cache/new/a"];
  expect(await attempt({ mode: "allow-all" }, 1)).toEqual([wide, wide]);
  expect(await attempt({ mode: "allow-all", writePaths: ["src", "../home"] }, 2)).toEqual([
    ["src/a", wide[3]],
    ["src/a", wide[3]],
  ]);
  expect(await attempt({ mode: "read-only" }, 3)).toEqual([[wide[3]], []]);
});

test("under ask, only reading lines run unasked", async () => {
  const { turn } = await sandboxed({ permissions: { mode: "ask" } });
  expect((await turn("ls", "touch a")).result.denials).toMatchObject([
    { by: "unattended", input: { command: "touch a" } },
  ]);
});

test("/tmp is private and lasts for the session, and the file tools are told where it is", async () => {
  const other = scratch({ file: "a-secret" });
  const { run } = await sandboxed();
  const real = (await run(`echo kept > /tmp/note; cat ${other}/file 2>/dev/null; echo $TMPDIR`)).trim();
  expect([await run("cat /tmp/note"), await run({ read: `${real}/note` })]).toEqual(["kept\n", "kept\n"]);
  expect(await run({ read: "/tmp/note" })).toContain(`What commands see as /tmp is ${real}`);
});

test("a token that CI left with git is hidden, and git still works", async () => {
  const root = scratch({
    "runner/credentials.config": '[http "https://h/"]\n\textraheader = AUTHORIZATION: basic a-secret\n',
  });
  const cwd = `${root}/project`;
  mkdirSync(cwd);
  git(cwd, "init", "-q");
  git(cwd, "config", "http.https://h/.extraheader", "AUTHORIZATION: basic a-secret");
  git(cwd, "config", "include.path", `${root}/runner/credentials.config`);
  git(cwd, "remote", "add", "origin", "https://ci:a-secret@h/repo");
  const env = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "http.extraHeader", GIT_CONFIG_VALUE_0: "a-secret" };
  const { run } = await sandboxed({ root, env }, { ".git/HEAD": "ref: refs/heads/main\n" });
  const output = await run("git config -l && git status -s && cat .git/config ../runner/*");
  expect([output.includes("remote.origin.url=https://h/repo"), /a-secret|\[sandbox/.test(output)]).toEqual([
    true,
    false,
  ]);
  expect(await run({ read: ".git/config" })).toContain("it holds a token");
});

test("settings that exist are read-only at any depth, and so is the script of a hook", async () => {
  const files = {
    ".claude/settings.json": "{}",
    "vendor/lib/.git/config": "",
    "guard.sh": "#!/bin/sh\n",
    "node_modules/a/.claude/x": "",
  };
  const hookSettings = { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "./guard.sh" }] }] } };
  const { turn, cwd, has } = await sandboxed({ hookSettings }, files);
  await turn(
    "for f in .claude/settings.json vendor/lib/.git/config guard.sh; do echo x >> $f; done; mv vendor v; rm -r node_modules",
  );
  for (const name of Object.keys(files).slice(0, 3)) expect(readFileSync(`${cwd}/${name}`, "utf8")).toBe(files[name]);
  expect(has("node_modules")).toBe(false);
});

test("a write to settings is not answered with an option that would be refused", async () => {
  const { turn } = await sandboxed({}, { ".claude/settings.json": "{}" });
  expect((await turn("touch .claude/a")).result.warnings).toEqual([expect.stringContaining("always read-only")]);
});

test.for([
  ["echo {} > .mcp.json", ".mcp.json"],
  ["mkdir -p .github/hooks", ".github/hooks"],
  ["rm .codex; ln -s sub .codex", ".codex"],
])("settings that a command plants fail the turn, and are set aside: %s", async ([line, name]) => {
  const root = scratch({ "project/real/a": "", "project/sub/a": "" });
  symlinkSync("real", `${root}/project/.codex`);
  const { turn, has } = await sandboxed({ root });
  const { error } = await turn(line, "touch next");
  expect([error.code, has(name), has(`${name}.blocked`), has("next")]).toEqual(["turn_failed", false, true, false]);
});

test("what the user adds between turns stays, and a new nested repository gives a warning", async () => {
  const { turn, has, cwd } = await sandboxed();
  expect((await turn("git init -q fixture")).result.warnings).toEqual([expect.stringContaining(`${cwd}/fixture/.git`)]);
  writeFiles(cwd, { ".mcp.json": "{}" });
  const { result } = await turn("rm -rf fixture");
  expect([result.status, result.warnings, has(".mcp.json"), has("fixture")]).toEqual(["completed", [], true, false]);
});

test("a job that plants settings after its turn is caught at the close", async () => {
  const { turn, leave, has, cwd, session } = await sandboxed();
  await leave("setsid sh -c 'until [ -e go ]; do sleep 0.05; done; touch .mcp.json' >/dev/null 2>&1 &");
  await turn("true");
  writeFiles(cwd, { go: "" });
  await until(() => has(".mcp.json"));
  await session.close();
  expect([has(".mcp.json"), has(".mcp.json.blocked")]).toEqual([false, true]);
});
