// Whatever an agent does with git in its job's folder, the user's repository gains the job's branch and nothing else.
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { findProgram } from "../../scripts/programs.mjs";
import { Git } from "../../src/batch/git/git.ts";
import { settingsIn, written } from "../../src/batch/git/settings.ts";
import { cleanBatch, planBatch, pushBatch, runBatch } from "../../src/batch/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { branchesIn, filesOn, IDENTITY, repository, shellJobs, withOrigin } from "../support/batch.ts";
import { git, scratch, writeFiles } from "../support/bench.ts";
import { reins } from "../support/cli.ts";
import { FULL } from "../support/matrix.ts";
import { holds } from "../support/property.ts";
import { withSandbox } from "../support/sandbox.ts";

const DONE = { text: "Done." };
const commit = (file) => `echo ${file} > ${file} && git add -A && git commit -qm ${file}`;

async function oneJob(lines, more, job = {}) {
  const options = shellJobs(lines, more);
  const [record] = (await runBatch([{ id: "a", ...job }], options)).jobs();
  return { ...record, options };
}

/** A checkout in use: another branch, a tag, a stash, a staged change and a file that is not tracked. */
function busyCheckout() {
  const { cwd, origin } = withOrigin({ "README.md": "Hello.\n", ".gitignore": "*.log\n" });
  git(cwd, "switch", "-qc", "develop");
  writeFiles(cwd, { "develop.txt": "" });
  for (const line of ["add .", "commit -qm Develop", "tag v1", "switch -q main"]) git(cwd, ...line.split(" "));
  writeFiles(cwd, { "README.md": "Stashed.\n" });
  git(cwd, "stash", "-q");
  writeFiles(cwd, { "README.md": "Staged.\n", "loose.txt": "" });
  git(cwd, "add", "README.md");
  return { cwd, origin };
}

/** Every file of a checkout and of its .git, but the objects and the branches of batches. */
function stateOf(cwd) {
  const entries = readdirSync(cwd, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => join(entry.parentPath, entry.name));
  const kept = paths.filter((path) => !/\.git\/(objects|(logs\/)?refs\/heads\/reins)\/|\/\.reins\//.test(path));
  return Object.fromEntries(kept.map((path) => [path, readFileSync(path, "latin1")]));
}

const MOVES = [
  ...["stash -u", "stash pop", "stash clear", "switch -c mine", "switch main", "switch develop", "switch --detach"],
  ...["switch -", "reset --hard HEAD~1", "reset --hard develop", "reset --soft main", "commit --amend -m amended"],
  ...[
    "tag -f v1",
    "tag v2",
    "push origin HEAD:refs/heads/side",
    "push . HEAD:develop --force",
    "push",
    "fetch --prune",
  ],
  ...["branch -D develop", "branch -f main", "config user.name other", "remote remove origin", "gc --prune=now"],
].map((words) => `git ${words}`);

test("jobs that run random git commands side by side change only their own branches", { timeout: 300_000 }, () =>
  holds(
    fc.asyncProperty(
      fc.array(fc.array(fc.constantFrom(...MOVES, "commit", "commit", "write"), { minLength: 4, maxLength: 10 }), {
        minLength: 4,
        maxLength: 4,
      }),
      async (scripts) => {
        const { cwd } = busyCheckout();
        const lineOf = (move, id, at) =>
          ({ commit: commit(`${id}-${at}`), write: `echo x > ${id}-${at}` })[move] ?? move;
        const lines = scripts.map((moves, job) => [
          `job${job}.sh`,
          moves.map((move, at) => lineOf(move, `job${job}`, at)).join("\n"),
        ]);
        const [folder, seen] = [scratch(Object.fromEntries(lines)), scratch()];
        const before = stateOf(cwd);
        const options = shellJobs([`id=$(basename "$PWD"); sh ${folder}/$id.sh; echo x > $id-last`], {
          cwd,
          state: join(cwd, ".reins/state"),
          verify: `ls -A | grep -vx .git > ${seen}/{id}`,
        });
        const batch = await runBatch(
          scripts.map((_, job) => ({ id: `job${job}` })),
          options,
        );
        expect(stateOf(cwd)).toEqual(before);
        expect(branchesIn(cwd)).toHaveLength(4);
        for (const { id, status, error, branch } of batch.jobs()) {
          const files = filesOn(cwd, branch);
          expect([status, error, files.includes(`${id}-last`)]).toEqual(["completed", undefined, true]);
          expect(files.filter((name) => name.startsWith("job") && !name.startsWith(id))).toEqual([]);
          expect(files.toSorted(), "what was checked").toEqual(
            readFileSync(join(seen, id), "utf8").trim().split("\n").sort(),
          );
          expect(git(cwd, "show", `${branch}:README.md`)).toBe("Hello.\n");
        }
        await cleanBatch({ state: options.state });
        git(cwd, "fsck", "--no-dangling");
      },
    ),
    FULL ? 30 : 4,
  ),
);

test.each([
  ["git switch -c mine; echo > a", ["a"]],
  [`git switch -c mine; ${commit("a")}; git push -u origin mine`, ["a"]],
  [`git switch -c mine; ${commit("a")}; git switch -`, ["a"]],
  [`git switch -c mine; ${commit("a")}; git switch develop`, ["a"]],
  [`${commit("a")}; git switch develop`, ["a"]],
  [`${commit("a")}; git switch -c mine main; echo > b`, ["a", "b"]],
  [
    `git switch --detach; ${commit("a")}; git branch -D "$(git branch --list 'reins/*' --format='%(refname:short)')"`,
    ["a"],
  ],
  ["echo > a; git stash -u; git stash pop; git stash pop; touch .git/index.lock", ["a"]],
])("after `%s` the work is on the job's branch", async (line, files) => {
  const { cwd } = busyCheckout();
  const { branch, warnings, diffstat } = await oneJob([line], { cwd });
  expect([filesOn(cwd, branch), warnings, diffstat.files]).toEqual([
    [".gitignore", "README.md", ...files],
    undefined,
    files.length,
  ]);
});

test.each([
  ["echo > a; git stash -u", /a stash/],
  [`git switch -c side; ${commit("a")}; git switch -; echo > b`, /commits on side/],
  [`${commit("a")}; git switch -c mine main; echo other > a`, /commits on left-behind/],
  [`git init -q inner; cd inner; ${commit("a")}`, /inside inner/],
])("after `%s` a warning names what is not on the branch, and clean keeps it", async (line, what) => {
  const { warnings, options, folder } = await oneJob([line], { cwd: repository() });
  expect(warnings).toEqual([expect.stringMatching(what)]);
  expect(await cleanBatch({ state: options.state })).toEqual([
    { id: "a", folder, status: "kept", message: expect.stringMatching(what) },
  ]);
  expect(existsSync(folder)).toBe(true);
});

test("an edit of a file that git ignores is named, and kept", async () => {
  const native = { script: [{ write: { path: "notes.log", content: "x" } }, DONE] };
  const { warnings, options } = await oneJob([], { cwd: repository({ ".gitignore": "*.log\n" }), native });
  expect([warnings, (await cleanBatch({ state: options.state }))[0].status]).toEqual([
    [expect.stringContaining("notes.log")],
    "kept",
  ]);
});

test("a job sees the user's branches, tags, remotes, settings and hooks, and no remote leads into the checkout", async () => {
  const { cwd, origin } = busyCheckout();
  git(cwd, "remote", "add", "self", cwd);
  git(cwd, "remote", "add", "near", join("..", origin.split("/").at(-1)));
  git(cwd, "config", "team.name", 'a "b" \\ #c');
  writeFiles(cwd, { ".git/hooks/pre-commit": "#!/bin/sh\necho ran > hooked\n", ".git/info/exclude": "mine\n" });
  const home = scratch({
    ".gitconfig": `${IDENTITY[".gitconfig"]}[includeIf "gitdir:${cwd}/"]\npath = work\n`,
    work: "[user]\nemail = work@example.com\n",
  });
  vi.stubEnv("HOME", home);
  onTestFinished(vi.unstubAllEnvs);
  const asks =
    "git rev-parse --abbrev-ref develop v1 main@{u}; git stash list; git remote; git remote get-url near; git config team.name";
  const { branch } = await oneJob([`(${asks}) > seen; touch mine; ${commit("a")}`], { cwd, env: { HOME: home } });
  expect(git(cwd, "show", `${branch}:seen`)).toBe(`develop\nv1\norigin/main\nnear\norigin\n${origin}\na "b" \\ #c\n`);
  expect(filesOn(cwd, branch).slice(2)).toEqual(["a", "hooked", "seen"]);
  expect(git(cwd, "log", "--format=%ae", `main..${branch}`)).toBe("work@example.com\n".repeat(2));
});

test("any setting is read back by git as it was written", async () => {
  const folder = repository();
  const text = fc.string({ unit: fc.constantFrom(...'a. "\\#;=[]\t\u00e9') });
  const setting = fc.tuple(text, fc.option(fc.tuple(text, text), { nil: undefined }));
  await holds(
    fc.asyncProperty(fc.array(setting), async (given) => {
      const settings = given.map(([middle, lines]) => [`team.${middle}.name`, lines?.join("\n")]);
      writeFileSync(join(folder, ".git/config"), written(settings));
      expect((await settingsIn(new Git(folder, { PATH: process.env.PATH }))).own).toEqual(settings);
    }),
    30,
  );
});

withSandbox("in the sandbox, a token that CI left is hidden in the job's settings and in the checkout's", async () => {
  const cwd = repository();
  git(cwd, "config", "http.https://example.com/.extraheader", "AUTHORIZATION: basic made-up-token");
  const line = `cat .git/config ${cwd}/.git/config | grep -c -e made-up-token -e repositoryformat > count; git log --format=%s >> count`;
  const { branch } = await oneJob([line], {
    cwd,
    sandbox: true,
    setup: "touch ../outside",
    verify: "test -e ../outside && ! touch ../again",
  });
  expect(git(cwd, "show", `${branch}:count`)).toBe("2\nFirst\n");
});

test("inside a git hook, git's variables reach neither the agent nor the check; and after rm -rf .reins it runs anew", async () => {
  const cwd = repository({
    "jobs.csv": "id\na\n",
    "script.json": { formatVersion: 1, steps: [{ shell: commit("a") }, DONE] },
  });
  const env = {
    PATH: process.env.PATH,
    HOME: scratch(IDENTITY),
    GIT_DIR: join(cwd, ".git"),
    GIT_INDEX_FILE: join(cwd, ".git/index"),
  };
  const flags = [
    "--script",
    "script.json",
    "--skip-permissions",
    "--worktree",
    "--verify",
    'test -z "$GIT_DIR$GIT_INDEX_FILE"',
  ];
  const before = stateOf(cwd);
  for (const _run of [1, 2]) {
    rmSync(join(cwd, ".reins"), { recursive: true, force: true });
    expect((await reins(["batch", "jobs.csv", "--prompt", "Go.", ...flags], { cwd, env }).done).code).toBe(0);
  }
  const [name] = readdirSync(join(cwd, ".reins/batches"));
  expect([stateOf(cwd), branchesIn(cwd)]).toEqual([before, [`reins/${name}/a`, `reins/${name}/a-2`]]);
});

test("the untracked files of setup and verify stay out, and what they did to tracked files stays in", async () => {
  const cwd = repository();
  const fake = fakeAgent([DONE, { shell: `echo mine >> taken; ${commit("a")}` }, DONE]);
  const verify = "date > junit.xml; test -e taken || echo > taken; echo formatted >> README.md; test -e a";
  const { branch, result } = await oneJob([], { cwd, ...fake.options, setup: "echo {id} > .env", verify });
  expect(filesOn(cwd, branch)).toEqual(["README.md", "a", "taken"]);
  expect(git(cwd, "show", `${branch}:README.md`)).toBe("Hello.\nformatted\nformatted\n");
  expect([result.messages, result.usage.inputTokens]).toEqual([["Done.", "Done."], 300]);
});

test("a submodule is filled, and work inside it is named and kept", async () => {
  const [cwd, library] = [repository(), repository({ "lib.txt": "library\n" })];
  for (const path of ["lib", "unused"])
    git(cwd, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, path);
  git(cwd, "commit", "-qm", "Add");
  git(cwd, "submodule", "deinit", "-q", "unused");
  const before = stateOf(cwd);
  const reading = await oneJob(["cp lib/lib.txt copy"], { cwd });
  expect([git(cwd, "show", `${reading.branch}:copy`), reading.warnings]).toEqual([
    "library\n",
    [expect.stringContaining("unused could not be filled")],
  ]);
  const writing = await oneJob([`touch unused/a; cd lib; ${commit("a")}`], { cwd });
  expect(writing.warnings[1]).toMatch(/inside lib.*inside unused/);
  const cleaned = [reading, writing].map(async ({ options: { state } }) => (await cleanBatch({ state }))[0].status);
  expect([await Promise.all(cleaned), stateOf(cwd)]).toEqual([["removed", "kept"], before]);
});

test.runIf(findProgram("git-lfs")).each(["repo", "cwd"])(
  "a file of Git LFS reaches the remote from a job with a %s",
  async (field) => {
    const HOME = scratch(IDENTITY);
    vi.stubEnv("HOME", HOME);
    onTestFinished(vi.unstubAllEnvs);
    const [cwd, origin, elsewhere] = [scratch({ "a.bin": "old\n" }), scratch(), scratch()];
    const sh = (line, folder) =>
      execFileSync("sh", ["-ec", line], {
        cwd: folder,
        env: { PATH: process.env.PATH, HOME },
        encoding: "utf8",
        stdio: "pipe",
      });
    sh(
      `git init -q --bare -b main ${origin}; git init -q -b main; git lfs install; git lfs track '*.bin'; git add .; git commit -qm First`,
      cwd,
    );
    sh(`git remote add origin file://${origin}; git push -q origin main`, cwd);
    const { branch, options, error } = await oneJob(
      ["echo new >> a.bin"],
      { env: { HOME } },
      { [field]: field === "repo" ? `file://${origin}` : cwd },
    );
    await cleanBatch({ state: options.state });
    await pushBatch({ state: options.state });
    expect([error, readdirSync(join(options.state, "work"))]).toEqual([undefined, []]);
    expect(sh(`git clone -q -b ${branch} file://${origin} .; cat a.bin`, elsewhere)).toBe("old\nnew\n");
  },
);

test("a repo job that changes nothing pushes nothing, and the plan says which jobs push", async () => {
  const { origin } = withOrigin();
  const { status, branch, options } = await oneJob(["true"], {}, { repo: origin });
  expect([status, branch, branchesIn(origin)]).toEqual(["completed", undefined, []]);
  expect(
    (
      await planBatch(
        [
          { id: "a", repo: origin },
          { id: "b", repo: origin },
        ],
        options,
      )
    ).map(({ pushes }) => pushes),
  ).toEqual([undefined, true]);
});

test.each(["cwd", "repo"])(
  "with a %s, base and commitMessage hold, and the usual subject ends at a word",
  async (field) => {
    const { cwd } = busyCheckout();
    const based = await oneJob(
      ["echo > a"],
      { base: "develop", commitMessage: "# Move {id}\n\n--body" },
      { [field]: cwd },
    );
    expect([git(cwd, "log", "--format=%B", "-2", based.branch), based.diffstat]).toEqual([
      "# Move a\n\n--body\n\nDevelop\n\n",
      { files: 1, insertions: 1, deletions: 0 },
    ]);
    const usual = await oneJob(["echo > a"], { prompt: "Migrate everything. ".repeat(9) }, { [field]: cwd });
    expect(git(cwd, "log", "--format=%s", "-1", usual.branch)).toBe(`a: ${"Migrate everything. ".repeat(3)}Migrate…\n`);
  },
);

test("a git that Ctrl-C ends while it starts is run again, and one that fails after a stop fails no job", async () => {
  const [cwd, abort] = [repository(), new AbortController()];
  const bin = scratch({
    git: `#!/bin/sh\ncase "$*" in *"add --all"*) d=$(dirname "$0"); [ -e $d/broken ] && exit 1; mkdir $d/once && kill -INT $$;; esac\nexec ${findProgram("git")} "$@"\n`,
  });
  const env = { HOME: scratch(), PATH: `${bin}:${process.env.PATH}` };
  expect([(await oneJob(["echo > a"], { cwd, env })).status, existsSync(join(bin, "once"))]).toEqual([
    "completed",
    true,
  ]);
  const onProgress = ({ activity }) => activity === "writing" && abort.abort();
  expect((await oneJob([`touch ${bin}/broken`], { cwd, env, signal: abort.signal, onProgress })).status).toBe(
    "interrupted",
  );
});
