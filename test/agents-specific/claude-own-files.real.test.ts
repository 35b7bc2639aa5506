// The files and the plan mode that Claude Code sends its model to.
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { git, realAgent, writeFiles } from "../support/bench.ts";
import { BACKGROUND, FOLLOW, OWN_PLAN, planFileIn } from "../support/claude.ts";
import { onEach } from "../support/matrix.ts";

const DONE = { text: "Done." };
const ALLOW = ["bash(seq *)", "bash(sleep *)"];
const memoryIn = ({ raw }) => /memory[\w ]* at `([^`]+)`/.exec(raw)?.[1];
const write = (path) => ({ write: { path, content: "x\n" } });
const failures = ({ of }) => of("tool_result").filter(({ isError }) => isError);

describe.each(["claude", "claude-terminal"])("%s", (agent) => {
  test("under edit, the model plans and keeps its memory, and reaches no other file of Claude Code's", async () => {
    const t = await realAgent(agent);
    // The memory is that of the main checkout.
    git(t.cwd, "commit", "--allow-empty", "-m", "First");
    git(t.cwd, "worktree", "add", "../other");
    const cwd = join(t.outside, "other", "deep");
    mkdirSync(cwd);
    const session = await t.start({ cwd, permissions: { mode: "edit", allow: ALLOW } });
    const [enter, ...leave] = OWN_PLAN;
    const todo = { tool: { name: "TaskCreate", input: { subject: "Fix", description: "Fix it" } } };
    const remember = { reply: (request) => write(join(memoryIn(request), "note.md")) };
    writeFiles(t.home, { ".claude/skills/greet/reference.md": "Hello." });
    const skill = { read: join(t.home, ".claude/skills/greet/reference.md") };
    const steps = [enter, { shell: "seq 3" }, ...leave, todo, skill, remember, write("a.txt"), DONE];
    const turn = await t.turn(session, steps);
    expect([failures(turn), turn.result.changedFiles]).toEqual([[], [join(cwd, "a.txt")]]);
    const [memory, plan] = [memoryIn(t.lastRequest()), planFileIn(t.lastRequest())];
    expect([t.read(join(memory, "note.md")), t.read(plan)]).toEqual(["x\n", "# Plan\n"]);

    const [othersOutput, settings] = [join(dirname(memory), "other", "tool-results", "a.txt"), ".claude/settings.json"];
    writeFiles(t.home, { [othersOutput]: "Another session's." });
    const calls = [
      { shell: "touch made" },
      { read: othersOutput },
      write(join(dirname(plan), "another.md")),
      write(join(t.home, settings)),
    ];
    const { result } = await t.turn(session, [{ calls }, DONE]);
    expect(result.denials.map(({ by }) => by)).toEqual(calls.map(() => "unattended"));
  });
});

// Both drivers share the code for these.
describe.each(onEach("claude", "claude-terminal"))("%s", (agent) => {
  test("under read-only, it plans and reads its outputs, also in a fork, and is not told of a memory", async () => {
    const t = await realAgent(agent);
    const options = { permissions: { mode: "read-only", allow: ALLOW }, env: { TMPDIR: t.outside } };
    const session = await t.start(options);
    const turn = await t.turn(session, [...OWN_PLAN, { shell: "seq 1 9000" }, FOLLOW, BACKGROUND, FOLLOW, DONE]);
    expect([failures(turn), turn.result.changedFiles, memoryIn(t.lastRequest())]).toEqual([[], [], undefined]);
    expect((await t.turn(session, [write("a.txt"), DONE])).result.denials).toMatchObject([{ by: "mode" }]);
    await session.close();

    const reads = turn.of("tool_call").flatMap(({ tool, input }) => (tool === "read" ? { read: input.paths[0] } : []));
    const fork = await t.start({ ...options, resume: session.id, fork: true });
    const again = await t.turn(fork, [{ calls: reads }, { ...DONE, times: "forever" }]);
    expect([reads.length, again.result.denials]).toEqual([2, []]);
  });

  test("a plan mode that the caller chose is not left without a person", async () => {
    const t = await realAgent(agent);
    const settings = { useAutoModeDuringPlan: false };
    const session = await t.start({ permissions: { mode: "edit" }, native: { permissionMode: "plan", settings } });
    const { result } = await t.turn(session, [...OWN_PLAN, write("a.txt"), DONE]);
    expect([t.has("a.txt"), result.denials]).toMatchObject([false, [{ tool: "ExitPlanMode" }, { tool: "edit" }]]);
  });
});

test("a person who is there reviews the model's own plan", async () => {
  const t = await realAgent("claude");
  const requests = [];
  const onPermission = (request) => requests.push(request) && { decision: "allow" };
  await t.turn(await t.start({ permissions: { mode: "edit" }, onPermission }), [...OWN_PLAN, write("a.txt"), DONE]);
  expect([t.has("a.txt"), requests]).toMatchObject([true, [{ tool: "ExitPlanMode", needsPerson: true }]]);
});

test("memory is off for a session that could not write there", async () => {
  const t = await realAgent("claude");
  for (const permissions of [{ mode: "ask" }, { mode: "edit", writePaths: ["src"] }]) {
    await t.turn(await t.start({ permissions }), [DONE]);
    expect(memoryIn(t.lastRequest())).toBeUndefined();
  }
});

test("an id resumes only once the session has had a turn", async () => {
  const t = await realAgent("claude");
  const session = await t.start();
  await session.close();
  await expect(t.start({ resume: session.id })).rejects.toMatchObject({ code: "session_not_found" });
});
