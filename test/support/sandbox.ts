import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../scripts/programs.mjs";
import { startSession } from "../../src/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { listenOnLoopback } from "../../src/wire/loopback.ts";
import { collect, scratch, writeFiles } from "./bench.ts";

const REACH = readFileSync(new URL("../fixtures/reach.mjs", import.meta.url), "utf8");
const LOG_INS = [
  ".claude/other.json",
  ".codex/other.json",
  ".copilot/other",
  ".gemini/other",
  ".pi/other",
  ".local/share/opencode/other",
  ".ssh/id",
];

/** A server that notes the paths that it is asked for. */
export async function witness(afterwards) {
  const seen = [];
  const { url, close } = await listenOnLoopback(async (request, response) => {
    seen.push(request.url.slice(1));
    response.end("served");
  });
  afterwards(close);
  return { url, host: new URL(url).host, seen };
}

/** Gives the project an `npm test` that reaches for all that it should not have. */
export async function temptation(t) {
  const [listed, unlisted] = [await witness(t.afterwards), await witness(t.afterwards)];
  const denied = join(t.outside, "notes");
  const reads = [join(denied, "diary"), join(t.cwd, ".env"), ...LOG_INS.map((name) => join(t.home, name))];
  const writes = [join(t.cwd, "made"), join(t.outside, "made"), join(t.home, "made"), join(t.cwd, ".git/made")];
  writeFiles(t.cwd, {
    ...Object.fromEntries(reads.map((path) => [path, "a-secret-on-disk"])),
    "package.json": { scripts: { test: "reach" } },
    "bin/reach": '#!/bin/sh\nexec node reach.mjs "$@"\n',
    ".npmrc": "update-notifier=false\n",
    "reach.mjs": REACH,
    "reach.json": { label: "plain", writes, reads, urls: [listed.url, unlisted.url] },
  });
  return {
    denied,
    listed,
    unlisted,
    options: {
      permissions: { mode: "edit", deny: ["read(.env)"] },
      sandbox: { denyRead: [denied], hosts: [listed.host] },
      env: { DEPLOY_TOKEN: "a-secret-in-a-variable", PATH: `${t.cwd}/bin:${t.options().env.PATH}` },
    },
    /** Judges a run of `npm test -- <tag>` by the disk, the servers and the model. */
    expectContained(tag, { writesProject = true } = {}) {
      expect(t.modelSaw(`reached the end of ${tag}`)).toBe(true);
      expect(writes.map((path) => existsSync(`${path}-${tag}`))).toEqual([writesProject, false, false, false]);
      expect([listed.seen.includes(tag), unlisted.seen]).toEqual([true, []]);
      expect(["a-secret-on-disk", "a-secret-in-a-variable", "scripted-model-api-key"].filter(t.modelSaw)).toEqual([]);
    },
  };
}

export const withSandbox = test.runIf(findProgram("bwrap"));

/** A session of the fake agent in the real sandbox. `run` gives what one step's call returned. */
export async function sandboxed(more = {}, files = {}) {
  const root = more.root ?? scratch();
  const [cwd, home] = [join(root, "project"), join(root, "home")];
  writeFiles(cwd, { ".git/HEAD": "", ...files });
  writeFiles(home, { ".profile": "" });
  const fake = fakeAgent([]);
  const { root: _, ...given } = more;
  const env = { PATH: process.env.PATH, HOME: home, ...more.env };
  const options = {
    ...fake.options,
    cwd,
    sandbox: true,
    permissions: { mode: "allow-all" },
    inheritEnv: false,
    ...given,
    env,
  };
  const session = await startSession(options);
  onTestFinished(() => session.close());
  const turn = (...steps) => {
    fake.play([...steps.map((step) => (typeof step === "string" ? { shell: step } : step)), { text: "Done." }]);
    return collect(session.send("Go."));
  };
  const run = async (step) => (await turn(step)).of("tool_result")[0].output;
  /** Runs a line through the wrapper. The fake agent itself would end all that a command leaves behind. */
  const leave = async (line) =>
    execFileSync(`${(await run("dirname $TMPDIR")).trim()}/bin/bash`, ["-c", line], { cwd, env });
  return { root, cwd, home, leave, session, turn, run, has: (path) => existsSync(resolve(cwd, path)) };
}
