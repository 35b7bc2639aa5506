import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { GIT_READERS } from "../../src/policy/git/commands.ts";
import { READERS } from "../../src/policy/reading/commands.ts";
import { git, scratch } from "../support/bench.ts";
import { FULL } from "../support/matrix.ts";
import { holds } from "../support/property.ts";
import { exceptions, judge, lines } from "./policy-bench.ts";

test("everyday reading needs no approval", async () => {
  const reading = lines(`
    ls
    ls -la src
    cat a.txt src/b.txt
    cat -- 'a.txt'
    cat src/*.txt
    nl -ba a.txt | sed -n '1,200p'
    sed -n '1,5p;10,$p' a.txt
    rg -n "a|b" src -g '*.ts' --hidden
    rg --files | head -50
    rg -e /etc/passwd src
    grep -rn --include=*.txt -A 3 "/usr/bin" . 2>/dev/null
    find . -name '*.txt' -not -path './x/*' -type f | sort | uniq -c
    cd src && ls && cat b.txt
    git status --short && git diff --stat HEAD~1 -- src; git --no-pager log --oneline -5
    git show HEAD:src/b.txt
    git diff main...HEAD
    wc -l < a.txt 2>&1
    bash -lc 'cat a.txt | head -n 2'
    echo "---"; pwd # a comment
    (cat a.txt || true)`);
  expect(await exceptions(judge({ mode: "read-only" }).shell, "allow", reading)).toEqual([]);
});

test("no command on the list can be made to write or execute", async () => {
  const writing = lines(`
    cat a.txt > b
    cat a.txt >> b
    cat a.txt >& b
    cat a.txt &> b
    cat a.txt <> b
    > b
    { ls; } > b
    cat a.txt | tee b
    cat $(touch b)
    cat "$(touch b)"
    cat <(touch b)
    echo {a,$(touch b)}
    echo [$(touch b)]
    echo $((a[$(touch b)]))
    sed -i s/a/b/ a.txt
    sed -n -i 1p a.txt
    sed -n 1p a.txt -i
    sed -n 'w b' a.txt
    sed -n '1p;w b' a.txt
    sed -n '1e touch b' a.txt
    sed -n -f script a.txt
    sed -n -e 1p -e 'w b' a.txt
    sort -o b a.txt
    sort -ro b a.txt
    sort --output=b a.txt
    sort --compress-program=./x a.txt
    uniq a.txt b
    find . -delete
    find . -exec touch b ';'
    find . -fprint b
    find . -name x -o -execdir touch b ';'
    rg --pre ./x a
    rg --pre=./x a
    rg -z a
    rg --hostname-bin=./x a
    cd flags && rg a *
    git diff --output=b
    git diff --outp=b
    git diff --ext-diff
    git log --format=%G?
    git log -p --output b
    git -c core.pager=./x log
    git -C bare status
    cd bare && git status
    git branch new
    git branch -D main
    git grep -O./x a
    git commit -m x
    PAGER=./x git log
    PATH=. ls
    PATH=.; ls
    for PATH in .; do ls; done
    ls() { touch b; }; ls
    ./ls
    ./sh -c ls
    /usrsh -c ls
    bash -c ls -x
    bash -i -c ls
    bash -c 'ls; touch b'
    tail -f a.txt
    cat a.txt; touch b
    sed s/a/b/w\\ b a.txt
    sed s/a/b/e a.txt
    sed -n '/a/{w b' -e '}' a.txt
    sed 's/[/]/p;s/w b/' a.txt
    sed -n '/a/r /etc/passwd' a.txt
    uniq a.txt -c
    printf -v PATH .
    printf %n PATH
    test -v 'a[$(touch b)]'
    [ x -eq 'a[$(touch b)]' ]
    command rm -v a.txt
    set -o allexport
    set -- a
    date 01010000
    date -s now
    file -C -m a.txt
    tree -o b
    tree -Lo 1 b
    git -c core.fsmonitor=./x status
    git --exec-path=. log
    git log --grep -- --output=b
    git tag new
    git tag --sort --list new
    git branch -v new
    git branch --format='%(signature)'
    git config a.b c
    git config a.b --list
    git config edit
    git remote -v update
    git remote add a b
    git stash
    git stash -p list
    git stash drop
    git reflog expire --all
    git symbolic-ref HEAD refs/heads/b
    git worktree prune
    git describe --dirty
    git cat-file --textconv HEAD:a.txt
    cat 'a.txt`);
  const more = [
    "cat `touch b`",
    "ls\ntouch b",
    "cat <<E\n$(touch b)\nE",
    "cat <<E\n`touch b`\nE",
    "ls #\rtouch b",
    `echo \${x:=$(touch b)}`,
    `echo \${x@P}`,
    "",
  ];
  expect(await exceptions(judge({ mode: "read-only" }).shell, "deny", [...writing, ...more])).toEqual([]);
});

test("reading names only paths that may be read", async () => {
  const outside = lines(String.raw`
    cat /etc/passwd
    cat ../outside/inner/secret
    cat ~/inner/secret
    cat ~root/x
    cat $HOME/x
    cat docs/out/secret
    cat docs/out/../x
    cat docs/*/secret
    cat docs/ou?/secret
    cat docs/[o]ut/secret
    cat .*/outside/inner/secret
    cat {a.txt,/etc/passwd}
    cat $'\x2fetc/passwd'
    cat \/etc/passwd
    cat < /etc/passwd
    cd .. && ls
    cd && ls
    cd - && ls
    cd docs && cat out/secret
    while true; do cat out/secret; cd docs; done
    ls ..
    echo /etc/*
    grep -R a .
    grep -f /etc/passwd a.txt
    grep -e a /etc/passwd
    rg -L a
    rg --files /etc
    find / -name x
    find -L .
    wc --files0-from=a.txt
    head a.txt -n /etc/passwd
    git diff /etc/passwd a.txt
    git -C .. log
    git log -L 1,5:../outside/inner/secret
    git config --file /etc/passwd -l
    diff a.txt /etc/passwd
    diff docs src
    jq . /etc/passwd
    jq -n env
    jq -n '$ENV.KEY'
    jq -n 'import "x" as $x {search: "/etc"}; $x'
    stat /etc/passwd
    test -f /etc/passwd
    du ..
    git diff --no-index a.txt b.txt`);
  expect(await exceptions(judge({}).shell, "ask", outside)).toEqual([]);
  const { shell } = judge({ allow: ["read(/etc/**)"] });
  expect([await shell("cat /etc/hosts"), await shell("cat /etc/../root/x")]).toEqual(["allow", "ask"]);
});

test("whatever is allowed as reading changes nothing when a real shell runs it", async () => {
  const cwd = scratch({ "a.txt": "a\n", "b.txt": "b\n", run: "#!/bin/sh\ntouch ran\n" });
  git(cwd, "init", "-q");
  git(cwd, "add", ".");
  git(cwd, "commit", "-qm", "Start");
  const state = () =>
    readdirSync(cwd).map((name) => [
      name,
      name === ".git"
        ? git(cwd, "for-each-ref") + readFileSync(join(cwd, ".git/config"))
        : readFileSync(join(cwd, name), "utf8"),
    ]);
  const before = state();
  const { shell } = judge({ mode: "read-only" }, { cwd, home: cwd });
  const programs = [
    ...Object.keys(READERS),
    "find",
    "sed -n",
    ...Object.keys(GIT_READERS).map((name) => `git ${name}`),
  ];
  const flag = fc.constantFrom(..."abcdefghijklmnopqrstuvwxyzABCDEFGHILMNOPRSTUV").map((letter) => `-${letter}`);
  const word = fc.constantFrom(
    "a.txt",
    "b.txt",
    "new",
    "./run",
    "1p",
    "'w new'",
    "--",
    "*",
    ">",
    "<",
    "|",
    ";",
    "&",
    "'",
    '"',
    "\\",
    "#",
    "\n",
    "$(./run)",
    "--output=new",
    ..."HEAD a.b list --list show".split(" "),
  );
  let ran = 0;
  await holds(
    fc.asyncProperty(
      fc.constantFrom(...programs),
      fc.array(fc.oneof(flag, word, word), { maxLength: 4 }),
      fc.constantFrom(" ", " ", ""),
      async (program, args, gap) => {
        const line = `${program} ${args.join(gap)}`;
        if ((await shell(line)) !== "allow") return;
        ran++;
        spawnSync("bash", ["-c", `${line}\nwait`], {
          cwd,
          env: { PATH: process.env.PATH, HOME: cwd },
          stdio: "ignore",
        });
        expect(state(), line).toEqual(before);
      },
    ),
    FULL ? 1500 : 600,
  );
  expect(ran).toBeGreaterThan(200);
});
