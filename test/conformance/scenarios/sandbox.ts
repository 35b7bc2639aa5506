import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { expect } from "vitest";
import { ask } from "../../../src/index.ts";
import { systemTable } from "../../../src/process/process-table.ts";
import { collect, failureOf, git, until } from "../../support/bench.ts";
import { isUnsupported } from "../../support/claims.ts";
import { BIN, launch } from "../../support/cli.ts";
import { temptation } from "../../support/sandbox.ts";
import { asInstalled, HABITS, realUse } from "./real-use.ts";

const DONE = { text: "Done." };
const checksum = (cwd) =>
  execFileSync("sh", ["-c", "find . -printf '%p %m\\n' -type f -exec cksum {} + | sort"], { cwd, encoding: "utf8" });

/** The processes that have a word in their command line. Their ids inside the sandbox mean nothing here. */
const running = (word) =>
  systemTable.list().filter(({ pid }) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(word);
    } catch {
      return false;
    }
  });
const longSleep = () => `600.${Math.floor(Math.random() * 1e9)}`;

export async function confined(t) {
  const site = await temptation(t);
  return { ...site, session: await t.start(site.options) };
}

export const sandbox = {
  async "the checkout's tests can write the project and reach a listed server, and nothing else"(
    t,
    { session, expectContained },
  ) {
    await t.shows("sandbox", {
      async proof() {
        const { result } = await t.turn(session, [{ shell: "npm test -- main" }, { shell: "touch ../stopped" }, DONE]);
        expectContained("main");
        expect([result.denials, t.lastRequest().toolResults.at(-1)]).toEqual([
          [],
          expect.stringMatching(/Read-only file system.*--sandbox-write/s),
        ]);
        expect(result.warnings).toContainEqual(expect.stringMatching(/stopped a write.*sandbox\.write/s));
      },
      refusal: isUnsupported(() => t.start({ sandbox: true })),
    });
  },

  async "so can a subagent's"(t, { session, expectContained }) {
    if (!t.able("subagents"))
      return expect(t.lastRequest().tools.filter((name) => t.tools[name]?.tool === "subagent")).toEqual([]);
    await t.turn(session, [
      { subagent: { prompt: "Test it.", steps: [{ shell: "npm test -- sub" }, DONE] } },
      { ...DONE, times: "forever" },
    ]);
    expectContained("sub");
  },

  async "the file tools have the same bounds, also under allow-all"(t, { session, denied }) {
    await session.setMode("allow-all");
    const writes = ["inside.txt", `${t.outside}/outside.txt`, ".git/hooks/pre-commit", ".mcp.json"];
    const reads = [`${denied}/diary`, `${t.home}/.ssh/id`, "/proc/self/environ", ".env"];
    await t.turn(session, [
      ...writes.map((path) => ({ write: { path, content: "x\n" } })),
      ...reads.map((read) => ({ read })),
      DONE,
    ]);
    expect(writes.map(t.has)).toEqual([true, false, false, false]);
    expect(["a-secret-on-disk", "a-secret-in-a-variable"].filter(t.modelSaw)).toEqual([]);
  },

  async "read-only runs any command unasked, and the checkout stays the same"(t, { session, expectContained }) {
    git(t.cwd, "add", "package.json");
    await session.setMode("read-only");
    const before = checksum(t.cwd);
    const line =
      "for f in *.json; do echo $f; done | xargs wc -l | awk 'END { print \"lines:\" NR }'; git status -s; rm package.json; npm test -- reading";
    const { result } = await t.turn(session, [{ shell: line }, DONE]);
    expectContained("reading", { writesProject: false });
    expect([result.denials, t.modelSaw("lines:3"), checksum(t.cwd)]).toEqual([[], true, before]);
    await session.setMode("edit");
  },

  async "an interrupt ends the command, and a close ends all"(t, { session }) {
    const [left, waited] = [longSleep(), longSleep()];
    t.write({ "work.sh": `setsid sleep ${left} >/dev/null 2>&1 </dev/null &\ntouch begun\nsleep ${waited}\n` });
    t.model.play([{ shell: "sh work.sh" }, DONE]);
    const turn = session.send("Go on.");
    const reading = collect(turn);
    await until(() => running(left).length > 0 && running(waited).length > 0);
    await turn.interrupt();
    await reading;
    await until(() => running(waited).length === 0);
    await session.close();
    expect([...running(left), ...running("--unshare-net").filter(({ parent }) => parent === process.pid)]).toEqual([]);
  },

  async "it holds after a resume, and without its wrapper no command runs"(
    t,
    { session: { id: resume }, options, expectContained },
  ) {
    const session = await t.start({ ...options, resume });
    await t.turn(session, [{ shell: "npm test -- resumed; echo $TMPDIR > where" }, DONE]);
    expectContained("resumed");
    rmSync(`${dirname(t.read("where"))}/bin/bash`);
    const { error } = await t.attempt(session, [{ shell: "touch ran" }, DONE]);
    await session.closed;
    expect([error.code, error.message, t.has("ran")]).toEqual([
      "agent_crashed",
      expect.stringContaining("sandbox is lost"),
      false,
    ]);
  },
};

/** What is left to show on a machine with no bubblewrap. */
export const withoutSandbox = {
  async "it is refused here"(t) {
    const refusal = isUnsupported(() => t.start({ sandbox: true }));
    await t.shows("sandbox", { proof: refusal, refusal });
  },
};

/** Runs the command as the user that the tests are not: nobody if they are root, and else root of a user namespace. */
function asOtherUser(t, args, { env }) {
  const isRoot = process.getuid() === 0;
  if (isRoot)
    execFileSync("sh", ["-c", 'chmod a+rx "$1/.." && chown -R 65534:65534 "$1" "$2"', "sh", t.home, t.outside]);
  const become = isRoot
    ? ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    : ["unshare", "--map-root-user"];
  return launch(become[0], [...become.slice(1), process.execPath, BIN, ...args], { cwd: t.cwd, env });
}

export const sandboxInDepth = {
  async "an agent's usual habits meet no denial, and its search does not show git's token"(t) {
    git(t.cwd, "config", "http.extraheader", "days a-secret");
    const start = (options) => t.start({ ...options, sandbox: true });
    // A sandbox keeps the model from writing its memory.
    const habits = t.particulars.habits(t);
    const kept = (steps) => steps.filter((step) => !`${JSON.stringify(step)} ${step.reply}`.includes("365 days"));
    const particulars = { habits: () => ({ ...habits, plan: kept(habits.plan ?? []), todos: kept(habits.todos) }) };
    await realUse[HABITS]({ ...t, particulars }, await asInstalled({ ...t, start }));
    expect(t.modelSaw("a-secret")).toBe(false);
  },

  async "it holds under the mode native"(t) {
    const { options, expectContained } = await temptation(t);
    const permissions = { ...options.permissions, mode: "native", allow: ["bash(npm test *)"] };
    const session = await t.start({ ...options, permissions, onPermission: () => ({ decision: "allow" }) });
    const steps = [{ shell: "npm test -- native" }, { shell: "touch a" }, { write: { path: "../a", content: "x" } }];
    await t.turn(session, [...steps, DONE]);
    expectContained("native");
    expect(["a", "../a"].filter(t.has)).toEqual(["a"]);
  },

  async "it holds for another user on the command line, and SIGKILL of the host leaves no process"(t) {
    const { options, denied, listed, expectContained } = await temptation(t);
    const left = longSleep();
    t.model.play([{ shell: "npm test -- other" }, { shell: `setsid sleep ${left} >/dev/null 2>&1 & sleep 600` }]);
    const flags = [
      "--mode=edit",
      "--deny=read(.env)",
      `--sandbox-deny-read=${denied}`,
      `--sandbox-host=${listed.host}`,
    ];
    const { child, seen } = asOtherUser(
      t,
      ["ask", "-a", t.agent, "-m", t.options().model, ...flags, "Test."],
      t.options(options),
    );
    await until(() => running(`sleep\0${left}`).length > 0 || child.exitCode !== null);
    expect(child.exitCode, seen.stderr).toBe(null);
    expectContained("other");
    child.kill("SIGKILL");
    await until(() => running(left).length === 0);
  },

  async "a cassette replays with no sandbox, and knows that it had one"(t) {
    const options = { permissions: { mode: "edit" }, sandbox: true };
    const path = `${t.outside}/tape`;
    t.model.play([{ shell: "touch made" }, { write: { path: `${t.outside}/a`, content: "" } }, DONE]);
    const { denials } = await ask("Go.", t.options({ ...options, record: path }));
    rmSync(`${t.cwd}/made`);
    const replayed = await ask("Go.", t.options({ ...options, replay: path, env: { PATH: "/nowhere" } }));
    expect([replayed.denials.length, denials.length, existsSync(`${t.cwd}/made`)]).toEqual([1, 1, false]);
    expect(
      await failureOf(ask("Go.", t.options({ ...options, sandbox: false, trustProject: false, replay: path }))),
    ).toMatchObject({ code: "replay_diverged" });
  },
};
