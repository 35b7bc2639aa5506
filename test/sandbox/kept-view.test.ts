// A view is built once and used for many commands. It must never outlive the disk that it describes.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, renameSync, rmSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { missingIn } from "../../src/sandbox/linux/mounts.ts";
import { until, writeFiles } from "../support/bench.ts";
import { holds } from "../support/property.ts";
import { sandboxed, withSandbox } from "../support/sandbox.ts";

const permissions = { mode: "allow-all", deny: ["read(.env)", "read(keys)"] };
const contents = (text) => ({ ".env": text, "keys/a": text, ".mcp.json": "{}", ".git/HEAD": "" });
const TRY = "cat .env keys/a; echo x >> .mcp.json; touch .git/made";
const TOP = [".env", "keys", ".mcp.json", ".git"];

withSandbox("commands share one view until the disk changes, and cannot alter it", async () => {
  const { run, cwd } = await sandboxed({ permissions }, { "keys/a": "" });
  const meddle = "chmod 700 keys; touch keys/b ~/b /dev/b; rm /dev/stdout; ls /proc/1/fd/7/";
  const said = await run(`touch /dev/shm/mark; ${meddle}`);
  expect([said.match(/Read-only file system/g).length, said]).toEqual([4, expect.stringMatching(/fd\/7.*denied/)]);
  expect(await run("ls /dev/shm")).toBe("mark\n");
  writeFiles(cwd, { ".env": "" });
  expect(await run("ls /dev/shm")).toBe("");
});

withSandbox.for([
  ["removed", (path) => rmSync(path, { recursive: true })],
  ["renamed", (path) => renameSync(path, `${path}-old`)],
])("what is %s and made again between two commands is held as before", async ([, remove]) => {
  const { run, cwd, has } = await sandboxed({ permissions }, { ...contents("old"), "try.sh": TRY });
  for (const name of TOP) {
    await run("true");
    remove(`${cwd}/${name}`);
    const again = Object.entries(contents("a-secret")).filter(([path]) => path.startsWith(name));
    writeFiles(cwd, Object.fromEntries(again));
    expect(await run("sh try.sh")).toMatch(/\.env: Permission denied\n.*keys\/a: Permission denied/);
    expect([readFileSync(`${cwd}/.mcp.json`, "utf8"), has(".git/made")]).toEqual(["{}", false]);
  }
});

withSandbox("a file of the home folder, or a writable folder, is seen afresh once it has been replaced", async () => {
  const { run, leave, root, home } = await sandboxed({ sandbox: { write: ["../cache"] } });
  writeFiles(root, { "home/notes": "old", "cache/a": "old" });
  expect(await run("cat ~/notes ../cache/a")).toBe("oldold");
  writeFiles(root, { "home/next": "new" });
  renameSync(`${home}/next`, `${home}/notes`);
  expect(await run("cat ~/notes")).toBe("new");
  renameSync(`${root}/cache`, `${root}/cache-old`);
  writeFiles(root, { "cache/a": "new" });
  expect(`${await leave("cat ../cache/a")}`).toBe("new");
});

withSandbox("a running command cannot get out through the process that builds a view", async () => {
  const { run, cwd, root, has } = await sandboxed(
    { permissions: { mode: "allow-all", deny: ["read(*.key)"] } },
    { "try.sh": "cat *.key" },
  );
  const line = `touch begun; until [ -e go ]; do for one in /proc/[0-9]*; do : > $one/root${root}/out; done; done; true`;
  const shell = `${(await run("dirname $TMPDIR")).trim()}/bin/bash`;
  const ended = once(spawn(shell, ["-c", line], { cwd, env: {}, stdio: "ignore" }), "exit");
  await until(() => has("begun"));
  for (let round = 0; round < 10; round++) {
    writeFiles(cwd, { [`${round}.key`]: "a-secret" });
    expect(await run("sh try.sh")).toContain(`${round}.key: Permission denied`);
  }
  writeFiles(cwd, { go: "" });
  expect([(await ended)[0], has("../out")]).toEqual([0, false]);
});

test("a mount is found in the kernel's table by any name, and one that is not there is missed", () => {
  const name = fc.string({ unit: fc.constantFrom(..."ab04 \t\n\\é"), minLength: 1 }).map((text) => `/${text}`);
  const escaped = (path) => path.replace(/[ \t\n\\]/g, (one) => `\\${one.charCodeAt(0).toString(8).padStart(3, "0")}`);
  holds(
    fc.property(fc.uniqueArray(name, { minLength: 1 }), ([absent, ...present]) => {
      const table = present.map((path) => `31 1 0:5 ${escaped(absent)} ${escaped(path)} ro - tmpfs none ro\n`).join("");
      expect([missingIn(table, present), missingIn(table, [...present, absent])]).toEqual([undefined, absent]);
    }),
  );
});
