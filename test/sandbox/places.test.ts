// Projects, homes and temporary folders in the places and shapes that users have them in.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { MatchIndex } from "../../src/policy/match-index.ts";
import { Policy } from "../../src/policy/policy.ts";
import { Bounds } from "../../src/sandbox/bounds.ts";
import { viewOf } from "../../src/sandbox/layout.ts";
import { NestedSettings } from "../../src/sandbox/settings-watch.ts";
import { denialBy } from "../../src/sandbox/tool-bounds.ts";
import { failureOf, git, scratch, until, writeFiles } from "../support/bench.ts";
import { launch } from "../support/cli.ts";
import { sandboxed, withSandbox as test } from "../support/sandbox.ts";

const write = (path) => ({ write: { path, content: "x" } });
const isRoot = process.getuid() === 0;

test("in a work tree with an odd name, git reads and cannot write", async () => {
  const root = scratch({ "main/sub/a": "" });
  const tree = `${root}/it's a "tree"`;
  for (const words of ["init -q", "add sub", "commit -qm first"]) git(`${root}/main`, ...words.split(" "));
  git(`${root}/main`, "worktree", "add", "-qb", "side", tree);
  const { run } = await sandboxed({ root, cwd: `${tree}/sub` });
  expect(await run("touch b ../c; git status -s >&2; git add b")).toMatch(/c': Read-only.*\?\? b\n.*lock': Read-only/s);
  const refusal = await failureOf(sandboxed({ root, cwd: tree, sandbox: { write: [`${root}/main/.git`] } }));
  expect(refusal.message).toContain("stays read-only");
});

test("a home folder that is reached by a link is there, without its log-ins", async () => {
  const root = scratch({ "home/notes": "plain", "kept/ssh/id": "a-secret" });
  symlinkSync("../kept/ssh", `${root}/home/.ssh`);
  symlinkSync(`${root}/home`, `${root}-link`);
  onTestFinished(() => rmSync(`${root}-link`));
  const { run } = await sandboxed({ root, env: { HOME: `${root}-link` } });
  expect(await run("cat ~/notes ~/.ssh/id ../kept/ssh/id 2>/dev/null; true")).toBe("plain");
});

test("with the home folder as the project, what shells and git load stays as it is", async () => {
  const root = scratch({ "home/.ssh/id": "a-secret" });
  const { run, turn, home, has } = await sandboxed({ root, cwd: `${root}/home` });
  expect(await run("touch made; echo x >> .profile; cat .ssh/id")).not.toContain("a-secret");
  expect((await turn(write(".zshenv"))).result.denials.length).toBe(1);
  const { error } = await turn("echo x > .bash_profile; echo x > .gitconfig");
  expect([error.code, readFileSync(`${home}/.profile`, "utf8")]).toEqual(["turn_failed", ""]);
  expect(["made", ".zshenv", ".bash_profile", ".gitconfig"].filter((name) => has(`${home}/${name}`))).toEqual(["made"]);
});

test("so does a file of the project's that git's settings include, or that a shell's link leads to", async () => {
  const root = scratch({ "home/a": "" });
  symlinkSync("../project/bashrc", `${root}/home/.bashrc`);
  const files = { ".git/config": "[include]\npath = ../shared.config\n", "shared.config": "", bashrc: "" };
  const { run } = await sandboxed({ root }, files);
  expect(await run("{ echo x >> shared.config; echo x >> bashrc; } 2>/dev/null; cat shared.config bashrc")).toBe("");
});

test("no repository can be made in a submodule's empty folder, where git would use it unasked", async () => {
  const root = scratch({ "project/.gitmodules": '[submodule "a"]\n\tpath = vendor/a\n' });
  mkdirSync(`${root}/project/vendor/a`, { recursive: true });
  const { turn, has } = await sandboxed({ root });
  await turn("mv vendor moved; git init vendor/a; touch vendor/b");
  expect(["vendor/a/.git", "vendor/b"].filter(has)).toEqual(["vendor/b"]);
});

test("in a project that is too large to search, the settings near its top are found", async () => {
  const root = scratch({ "a/b/.git/HEAD": "", "a/b/c/.git/HEAD": "" });
  const below = vi.spyOn(MatchIndex.prototype, "below").mockRejectedValueOnce(new Error("too large"));
  onTestFinished(() => below.mockRestore());
  expect(await new NestedSettings([root]).below([root])).toEqual([`${root}/a/b/.git`]);
});

test("saved outputs do not add a mount each for ever, and the file tools can read them all", async () => {
  const names = Array.from({ length: 50 }, (_, index) => `${index}.log`);
  const [cwd, saved] = [scratch(), scratch(Object.fromEntries(names.map((name) => [name, ""])))];
  const places = { cwd, home: cwd };
  const policy = new Policy({}, {}, places);
  for (const name of names) policy.own.add({ path: `${saved}/${name}`, use: "read" });
  const bounds = new Bounds({}, policy, places, {}, []);
  const view = await viewOf(bounds);
  expect(names.filter((name) => view.access(`${saved}/${name}`) === "read")).toEqual(names.slice(30));
  const reading = (name) => ({ tool: "read", spec: {}, nativeInput: {}, input: { paths: [`${saved}/${name}`] } });
  expect([await denialBy(bounds, reading("0.log")), await denialBy(bounds, reading("other"))]).toEqual([
    undefined,
    expect.stringContaining("hides"),
  ]);
});

test("a denial of all edits makes the project read-only, and keepProcesses is refused", async () => {
  const { run } = await sandboxed({ permissions: { mode: "allow-all", deny: ["edit"] } });
  expect(await run("touch a")).toContain("Read-only file system");
  expect((await failureOf(sandboxed({ keepProcesses: true }))).message).toContain("keepProcesses");
});

test.for([
  [() => ({ sandbox: { write: [tmpdir()] } }), "holds the private files of reins"],
  [() => ({ addDirs: [tmpdir()] }), "holds the private files of reins"],
  [() => ({ sandbox: { write: ["/proc/sys"] } }), "nothing is confined"],
  [() => ({ sandbox: { denyRead: ["/"] } }), "all of / is denied"],
  [() => ({ permissions: { deny: ["read(/**)"] } }), "all of / is denied"],
])("bounds that cannot hold are refused: %s", async ([options, message]) => {
  expect(await failureOf(sandboxed(options()))).toMatchObject({
    code: "invalid_options",
    message: expect.stringContaining(message),
  });
});

test("TMPDIR works below a denied folder, and a hidden place that is named gives a warning", async () => {
  const root = scratch({ "home/.aws/a": "named" });
  const { turn } = await sandboxed({ root, sandbox: { denyRead: [tmpdir()], write: ["~/.aws"] } });
  const { of, result } = await turn("cp ~/.aws/a $TMPDIR && cat $TMPDIR/a");
  expect([of("tool_result")[0].output, result.warnings]).toEqual(["named", [expect.stringMatching(/\.aws may hold/)]]);
});

test("a secret whose name bash cannot spell is hidden too", async () => {
  const env = { "INPUT_GITHUB-TOKEN": "a-secret", "npm_config_//host/:_auth": "a-secret", "A-KEY": "plain" };
  const { run } = await sandboxed({ env, sandbox: { passEnv: ["A-KEY", "$(a)*"] } });
  expect(await run("cat /proc/*/environ 2>/dev/null | grep -aoE 'a-secre[t]|plai[n]' | sort -u")).toBe("plain\n");
});

test("an archive of another user's files unpacks", async () => {
  const { run } = await sandboxed({}, { a: "" });
  expect(await run("tar cf /tmp/a.tar --owner=1234 a && tar xf /tmp/a.tar -C /tmp && echo done")).toBe("done\n");
});

test("under read-only, settings that appear during a turn are the user's", async () => {
  const { root, turn, leave, cwd, has, session } = await sandboxed({ permissions: { mode: "read-only" } });
  const waiting = turn(`touch /tmp/${basename(root)}-begun; until [ -e .mcp.json ]; do sleep 0.05; done`);
  await until(() => readdirSync(tmpdir()).some((name) => has(`${tmpdir()}/${name}/tmp/${basename(root)}-begun`)));
  writeFiles(cwd, { ".mcp.json": "{}" });
  expect([(await waiting).result.status, has(".mcp.json")]).toEqual(["completed", true]);
  await leave("sleep 600 >/dev/null 2>&1 &");
  await turn("true");
  await session.setMode("edit");
  expect([(await turn("mkdir .claude")).error.code, has(".mcp.json")]).toEqual(["turn_failed", true]);
});

test("a command that the agent keeps running past its turn is still watched", async () => {
  const { run, turn, has, cwd } = await sandboxed();
  const line = "touch begun; until [ -e go ]; do sleep 0.05; done; touch .mcp.json";
  const child = spawn(`${(await run("dirname $TMPDIR")).trim()}/bin/bash`, ["-c", line], { cwd, env: {} });
  await until(() => has("begun"));
  await turn("true");
  writeFiles(cwd, { go: "" });
  await once(child, "exit");
  expect([(await turn("true")).error?.code, has(".mcp.json")]).toEqual(["turn_failed", false]);
});

test("root is told when another user's folder is closed to it", async ({ skip }) => {
  if (!isRoot) skip();
  const root = scratch({ "project/a": "" });
  execFileSync("chown", ["-R", "65534", root]);
  expect((await failureOf(sandboxed({ root }))).message).toContain("Run reins as the owner");
});

test.for(["await session.close()", 'process.kill(process.pid, "SIGKILL")'])(
  "read-only folders that a command leaves in /tmp are removed after %s",
  async (ending) => {
    const root = scratch({ "project/a": "", "tmp/kept": "" });
    for (const folder of ["", "project", "tmp"]) chmodSync(`${root}/${folder}`, 0o777);
    const shell = "mkdir -p /tmp/a/b/c && chmod 0 /tmp/a/b && chmod 500 /tmp/a && touch made";
    const options = {
      agent: "fake",
      native: { script: [{ shell }, { text: "Done." }] },
      permissions: { mode: "edit" },
    };
    const program = `const { startSession } = await import("${new URL("../../dist/index.js", import.meta.url)}");
      const session = await startSession({ ...${JSON.stringify(options)}, sandbox: true });
      await session.send("Go.").result; ${ending}`;
    const become = isRoot ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] : [];
    const [binary, ...args] = [...become, process.execPath, "--input-type=module", "--eval", program];
    const env = { PATH: process.env.PATH, HOME: root, TMPDIR: `${root}/tmp` };
    const { stderr } = await launch(binary, args, { cwd: `${root}/project`, env }).done;
    expect(readdirSync(`${root}/project`), stderr).toContain("made");
    await until(() => readdirSync(`${root}/tmp`).length === 1);
  },
);
