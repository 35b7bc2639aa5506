import { spawn, spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { findProgram } from "../../scripts/programs.mjs";
import { Family } from "../../src/process/family.ts";
import { lookAtProcesses, psTable } from "../../src/process/process-table.ts";

const MARK = { variable: "MARK", agentPid: 20, startedAt: 100, hostPid: 10, hostSession: 5, agentOnly: false };

function tableOf(rows) {
  const row = (pid) => rows.find((one) => one.pid === pid);
  return {
    list: () => rows.map((one) => ({ group: one.session, startedAt: 101, ...one })),
    isOurUsers: (pid) => !row(pid).foreign,
    marksOf: (pid) => (row(pid).marked ? ["MARK"] : []),
  };
}

const ROWS = [
  { pid: 5, parent: 1, session: 5, startedAt: 1, why: "the host's shell" },
  { pid: 10, parent: 5, session: 5, startedAt: 50, marked: true, why: "the host" },
  { pid: 11, parent: 10, session: 5, marked: true, why: "in the host's session" },
  { pid: 20, parent: 10, session: 20, startedAt: 100, member: true, why: "the agent" },
  { pid: 21, parent: 20, session: 21, member: true, why: "a child that dropped the mark" },
  { pid: 22, parent: 1, session: 21, member: true, why: "an orphan in that child's session" },
  { pid: 23, parent: 1, session: 23, marked: true, member: true, why: "a marked daemon" },
  { pid: 24, parent: 20, session: 24, foreign: true, why: "another user's" },
  { pid: 30, parent: 1, session: 30, why: "a bystander" },
  { pid: 31, parent: 1, session: 31, startedAt: 2, marked: true, why: "older than the agent" },
  { pid: 32, parent: 31, session: 31, marked: true, why: "in an older process's session" },
];

test("finds what descends from the agent, and nothing else", () => {
  expect(new Family(MARK).find(tableOf(ROWS)).sort()).toEqual(
    ROWS.filter(({ member }) => member).map(({ pid }) => pid),
  );
  expect(new Family({ ...MARK, agentOnly: true }).find(tableOf(ROWS))).toEqual([20]);
});

test("remembers a member whose parent has died, but not a new process with its id", () => {
  const rows = structuredClone(ROWS.slice(3, 5));
  const family = new Family(MARK);
  family.find(tableOf(rows));
  rows.splice(0, 2, { pid: 21, parent: 1, session: 21 });
  expect(family.find(tableOf(rows))).toEqual([21]);
  rows[0].startedAt = 200;
  expect(family.find(tableOf(rows))).toEqual([]);
});

test("reads a process and its marks from the system's table", async () => {
  const child = spawn("sleep", ["60"], {
    env: { PATH: process.env.PATH, REINS_AGENT_A1: "1", NOT_REINS_AGENT_B: "1" },
  });
  onTestFinished(() => void child.kill());
  const table = await lookAtProcesses();
  expect(table.list()).toContainEqual(expect.objectContaining({ pid: child.pid, parent: process.pid }));
  expect([table.isOurUsers(child.pid), table.marksOf(child.pid)]).toEqual([true, ["REINS_AGENT_A1"]]);
});

test("reads the output of ps, without its zombies", () => {
  const table = psTable((args) =>
    args.includes("-wwE")
      ? "node reaper.js REINS_AGENT_A1 A=1 REINS_AGENT_B2=1\n"
      : // In the column widths of Apple's ps, which pads the last one too.
        "  412     1   412 Ss   Fri Dec  4 09:05:07 2026    \n  413   412   412 Z+   Fri Dec  4 09:05:08 2026    \n",
  );
  expect(table.list()).toEqual([
    { pid: 412, parent: 1, group: 412, session: 412, startedAt: Date.UTC(2026, 11, 4, 9, 5, 7) },
  ]);
  expect(table.marksOf(412)).toEqual(["REINS_AGENT_B2"]);
});

test.runIf(findProgram("ps"))("finds a family by this system's own ps, as on macOS", () => {
  // Linux spells the flag for the environment in another way.
  const spelt = (word) => (word === "-wwE" && process.platform === "linux" ? "eww" : word);
  const env = { LC_ALL: "C", TZ: "UTC" };
  const table = psTable((args) => spawnSync("/bin/ps", args.map(spelt), { encoding: "latin1", env }).stdout);
  const start = (env) => {
    const child = spawn(process.execPath, ["-e", "setTimeout(() => {}, 600_000)"], { env, detached: true });
    onTestFinished(() => void child.kill());
    return child.pid;
  };
  const [agentPid, marked] = [start({}), start({ REINS_AGENT_A1: "1" }), start({})];
  const [{ startedAt }, host] = [table.get(agentPid), table.get(process.pid)];
  const mark = {
    ...MARK,
    variable: "REINS_AGENT_A1",
    agentPid,
    startedAt,
    hostPid: host.pid,
    hostSession: host.session,
  };
  expect(new Set(new Family(mark).find(table))).toEqual(new Set([agentPid, marked]));
  expect(table.withMark("REINS_AGENT_A1")).toContain(marked);
  expect(table.withMark("REINS_AGENT_A")).toEqual([]);
});
