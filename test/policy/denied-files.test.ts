import { join } from "node:path";
import { expect, test } from "vitest";
import { previewDiff } from "../../src/policy/describe.ts";
import { policyCaveats } from "../../src/policy/limits.ts";
import { git, writeFiles } from "../support/bench.ts";
import { exceptions, judge, lines, TOOLS } from "./policy-bench.ts";
import { repository } from "./repository.ts";

const deny = ["read(**/.env)"];
const SECRET = "word=hidden-value\n";

/** The lines that the gate judges otherwise than their real output calls for. */
async function misjudged({ places, run }, all, rules = deny) {
  const { shell } = judge({ mode: "read-only", deny: rules }, places);
  const wrong = [];
  for (const line of all) {
    const [decision, shows] = [await shell(line), run(line).stdout.includes("hidden-value")];
    if (decision !== (shows ? "deny" : "allow")) wrong.push(`${decision}: ${line}`);
  }
  return wrong;
}

const SEARCHES = lines(`
  rg word
  rg word .
  rg word src
  rg --hidden word
  rg -uu word
  rg --no-ignore --hidden word
  rg -g '*' word
  rg -g '*.ts' word
  rg -g '*.{ts,env}' word
  rg -uu -g '!.env' word
  grep -r word .
  grep -r word --include='*.ts' .
  grep -r word --exclude=.env .
  grep -r word --exclude=a --include='*.ts' .
  git grep word`);

test("with an ignored .env, exactly the lines that would show it are denied", async () => {
  const repo = repository({ ".gitignore": ".env\n", a: "word\n", "src/b.ts": "word\n", ".env": SECRET });
  writeFiles(repo.cwd, { a: "word 2\n" });
  const more = lines(`
    git diff HEAD
    git show HEAD:a
    git show HEAD
    git log -p
    git blame a
    git cat-file -p HEAD:a
    sed -n /word/p .env
    diff a .env`);
  expect(await misjudged(repo, [...SEARCHES, ...more])).toEqual([]);
  expect(await judge({ deny }, repo.places).reason("grep -r word .")).toContain(`It could show ${repo.cwd}/.env.`);
});

test.each([
  ["is only hidden", {}],
  ["is brought back by a later line", { ".gitignore": ".*\n!.env\n" }],
  ["is brought back by another file", { ".gitignore": ".env\n", "src/.ignore": "!.e*\n" }],
  ["is ignored only elsewhere", { ".gitignore": "/.env\ndocs/.env\n.env/\n" }],
  ["is ignored by its path", { ".gitignore": "/src/.env\n" }],
  ["is ignored only by the repository above its own", { ".gitignore": ".env\n", "src/.git/keep": "" }],
])("ripgrep's searches are judged rightly when the file %s", async (_, files) => {
  const repo = repository({ a: "word\n" });
  writeFiles(repo.cwd, { ...files, "src/.env": SECRET });
  expect(await misjudged(repo, SEARCHES)).toEqual([]);
});

test("an ignored folder is left out unless it is named, and nothing is when ripgrep has settings", async () => {
  const repo = repository({ ".gitignore": "build/\n", "build/key.pem": SECRET });
  expect(
    await misjudged(repo, ["rg word", "rg word build", "rg -g '*.pem' word", "rg -u word"], ["read(*.pem)"]),
  ).toEqual([]);
  const { call } = judge({ deny: ["read(*.pem)"] }, repo.places);
  const decisions = [{}, { glob: "*.ts" }, { glob: "*.ts,*" }, { glob: ["*"] }].map((input) => call("Ripgrep", input));
  expect(await Promise.all([...decisions, call("Grep", {})])).toEqual(["allow", "allow", "deny", "deny", "deny"]);
  repo.places.env.RIPGREP_CONFIG_PATH = join(repo.home, "rc");
  writeFiles(repo.home, { rc: "--no-ignore\n" });
  expect(await misjudged(repo, ["rg word"], ["read(*.pem)"])).toEqual([]);
});

test("git shows a tracked file's lines in no way, also when the file is gone", async () => {
  const repo = repository({ a: "word\n", "src/.env": SECRET });
  repo.commit({ a: "word 2\n" });
  const [blob, tree] = ["HEAD:src/.env", "HEAD:src"].map((name) => git(repo.cwd, "rev-parse", name).trim());
  const history = lines(`
    git diff HEAD~1
    git diff HEAD
    git diff HEAD --stat
    git diff HEAD -- a
    git diff HEAD -- . ':!src/.env'
    git -C src diff HEAD --exit-code
    git show HEAD
    git show HEAD~1
    git show --stat HEAD~1
    git show HEAD:src/.env
    git show 'HEAD@{2099-01-01 10:00:00}:src/.env'
    git log -p -1
    git log -p --graph --oneline
    git log -p -- a
    git log -L 1,1:src/.env
    git diff-tree -p --root HEAD~1
    git grep word HEAD
    git grep word HEAD -- a
    git grep word -- a`);
  const nameless = [`git show ${blob}`, `git cat-file blob ${blob}`, `git grep word ${tree}`, "git grep word"];
  expect(await misjudged(repo, [...history, ...nameless])).toEqual([]);
  git(repo.cwd, "rm", "-q", "src/.env");
  writeFiles(repo.cwd, { "src/keep": "" });
  expect(await misjudged(repo, [...history, ...nameless])).toEqual([]);
  git(repo.cwd, "stash", "-q");
  expect(await misjudged(repo, ["git stash show -p", "git stash show", "git stash list"])).toEqual([]);
});

test("an allow pattern lets no command name a denied file, or a file that is not known", async () => {
  const { places } = repository({ a: "", "src/b": "", ".env": SECRET });
  const allow = ["cat", "grep", "awk", "cp", "xargs", "npm", "wc", "git"].map((name) => `bash(${name} *)`);
  const { shell, policy } = judge({ allow, deny }, places);
  const doubtful = lines(`
    cat "$PWD/.env"
    cat $(echo .e)nv
    cat .e{n,x}v
    cat -u .env
    cat < $file
    cd src && cat -u ../.e*
    grep -R word .
    for f in .env; do awk 1 $f; done
    ls -A | xargs cat
    awk 1 .env
    awk 1 "$PWD/.env"
    cp .env copy
    npm run x --env-file=.env
    git diff --no-index /dev/null .env
    [[ -f a ]] && case a in a) cat .env;; esac`);
  expect(await exceptions(shell, "deny", doubtful)).toEqual([]);
  const clear = ["cat -u a", "awk 1 a", "wc -l $file", "npm test $flags", "git commit -m 'Ignore .env'"];
  expect(await exceptions(shell, "allow", clear)).toEqual([]);
  expect(await judge({ allow, deny: ["read(absent)"] }, places).shell("cat $file")).toBe("allow");

  const [caveat, ...more] = policyCaveats(policy, TOOLS, "Agent");
  expect([caveat.message, caveat.option, more]).toEqual([
    expect.stringContaining('allows "bash(awk *)"'),
    "sandbox",
    [],
  ]);
  policy.sandboxed = true;
  expect([await shell("cat $file"), policyCaveats(policy, TOOLS, "Agent")]).toEqual(["allow", []]);
});

test("a denied file is neither moved nor changed in part, and no preview shows its lines", async () => {
  const { places } = repository({ a: "a\n", "src/b": "", ".env": SECRET });
  const { call, describe, policy } = judge({ mode: "allow-all", deny }, places);
  const move = (from, to) => ({ patch: `*** Update File: ${from}\n*** Move to: ${to}\n@@\n+x` });
  expect(await call("Patch", move(".env", "env.txt"))).toBe("deny");
  expect(await call("Edit", { path: ".env", old: "word", new: "x" })).toBe("deny");
  expect(await call("Patch", move("a", "b"))).toBe("allow");
  for (const whole of [
    ["Write", { path: ".env", content: "new\n" }],
    ["Patch", { patch: "*** Delete File: .env" }],
  ]) {
    expect(await call(...whole)).toBe("allow");
    expect(previewDiff(describe(...whole), policy) ?? "").not.toContain("hidden-value");
  }
  expect(previewDiff(describe("Write", { path: "a", content: "new\n" }), policy)).toContain("-a\n+new");
  const listed = judge({ mode: "allow-all", only: ["edit", "read(src/**)"] }, places).call;
  expect([await listed("Patch", move(".env", "src/c")), await listed("Patch", move("src/b", "src/c"))]).toEqual([
    "deny",
    "allow",
  ]);
});

test("a cassette of format 1 is judged as it was recorded", async () => {
  const { places } = repository({ ".gitignore": ".env\n", a: "", ".env": SECRET });
  const { describe, policy } = judge({ mode: "allow-all", deny }, places);
  const isDenied = async (isReader, ...args) => (await policy.denial({ ...describe(...args), isReader })) !== undefined;
  const calls = [
    ["Shell", { command: "rg word" }],
    ["Shell", { command: "git diff HEAD" }],
    ["Ripgrep", {}],
    ["Shell", { command: "cat $file" }],
    ["Edit", { path: ".env", old: "word", new: "x" }],
  ];
  expect(await Promise.all(calls.map((call) => isDenied(() => true, ...call)))).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
  expect(await Promise.all(calls.map((call) => isDenied(undefined, ...call)))).toEqual([
    false,
    false,
    false,
    true,
    true,
  ]);
});

test("beside a sandbox, git is not asked in a repository that a command could have made", async () => {
  const { places, cwd } = repository({ ".gitignore": ".env\ninner\n", a: "", ".env": SECRET });
  git(cwd, "clone", "-q", ".", "inner");
  writeFiles(cwd, { "inner/.env": SECRET });
  const { shell, policy } = judge({ mode: "allow-all", deny }, places);
  expect(await shell("git -C inner diff")).toBe("allow");
  policy.sandboxed = true;
  expect([await shell("git -C inner diff"), await shell("git diff")]).toEqual(["deny", "allow"]);
});
