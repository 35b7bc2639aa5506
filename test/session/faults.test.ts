import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { ask, startSession } from "../../src/index.ts";
import { collect, failureOf, isAlive, scratch, until } from "../support/bench.ts";
import { oddOptions, oddSession } from "../support/odd-agent.ts";
import { bystander } from "../support/processes.ts";

const TOKEN = "tok-0123456789abcdef";
const numberIn = (cwd, name) =>
  until(() => existsSync(join(cwd, name)) && Number(readFileSync(join(cwd, name), "utf8")));

test("a start that stalls or fails quotes what the agent printed", async () => {
  const stalled = await failureOf(
    startSession(oddOptions({ env: { ODD_START: "login" }, timeouts: { startMs: 3000 } })),
  );
  expect(stalled).toMatchObject({ code: "start_failed", message: expect.stringContaining("Please log in:") });
  const refused = await failureOf(startSession(oddOptions({ env: { ODD_START: "bad-flag" } })));
  expect(refused).toMatchObject({
    code: "start_failed",
    message: expect.stringContaining("code 1"),
    stderr: "error: unknown option",
  });
});

test.each(["exit-silently", "half-a-frame"])("%s is a crash, though the exit code is 0", async (prompt) => {
  expect(await failureOf(ask(prompt, oddOptions()))).toMatchObject({
    code: "agent_crashed",
    result: { status: "failed" },
  });
});

test("an exit after the result keeps the success", async () => {
  const session = await oddSession();
  expect(await session.send("answer-and-exit").result).toMatchObject({ status: "completed", text: "Bye." });
  expect((await session.closed).code).toBe("agent_crashed");
});

test("a grandchild that holds the pipe delays nothing, and is ended", async () => {
  const cwd = scratch();
  expect((await failureOf(ask("leave-a-grandchild", oddOptions({ cwd })))).code).toBe("agent_crashed");
  expect(isAlive(await numberIn(cwd, "pid"))).toBe(false);
});

test.each([false, true])(
  "keepProcesses: %s decides the fate of a daemon that ignores SIGTERM",
  async (keepProcesses) => {
    const cwd = scratch();
    const session = await oddSession({ cwd, keepProcesses });
    await session.send("daemon").result;
    const [daemon, stranger] = [await numberIn(cwd, "pid"), bystander()];
    if (keepProcesses) onTestFinished(() => void process.kill(daemon, "SIGKILL"));
    await session.close();
    expect([isAlive(daemon), isAlive(stranger)]).toEqual([keepProcesses, true]);
  },
);

test("every line becomes an event, whatever it holds", async () => {
  const { events, result } = await collect((await oddSession()).send("noise"));
  expect(events.map(({ type, text, unrecognized }) => [type, unrecognized ?? text])).toEqual([
    ["user_message", "noise"],
    ...["Welcome!", "null", "[1]"].map((text) => ["unparsed", text]),
    ...["from_the_future", undefined, "block/hologram"].map((kind) => ["native", kind]),
    ["text", "a\u2028b"],
    ["native", undefined],
    ["result", undefined],
  ]);
  expect(result.usage).toEqual({ byModel: {} });
});

test("a 64 MB line and a 2 MB prompt arrive whole", async () => {
  const session = await oddSession();
  expect((await session.send("huge-line").result).text === "é".repeat(32 * 1024 * 1024)).toBe(true);
  expect((await session.send("x".repeat(2_000_000)).result).text).toHaveLength(2_000_000);
});

test("errors keep only the end of stderr, and no secret leaves the session", async () => {
  const frames = [];
  const session = await oddSession({ env: { SOME_TOKEN: TOKEN }, onFrame: (text) => frames.push(text) });
  const { events, result } = await collect(session.send("leak"));
  expect(result.messages).toContain("It is [secret].");
  const error = await failureOf(session.send("loud-crash").result);
  expect(error.stderr).toMatch(/last words \[secret\]$/);
  expect(error.stderr.length).toBeLessThan(10_000);
  expect(JSON.stringify([events, frames, error, error.message])).not.toContain(TOKEN);
});

test("a turn that times out while the agent retries says why", async () => {
  const { error } = await collect((await oddSession()).send("retrying", { timeoutMs: 3000 }));
  expect(error).toMatchObject({ code: "timeout", message: expect.stringContaining("HTTP 503") });
});

test("silence times out with the partial text, and the session goes on", async () => {
  const session = await oddSession({ timeouts: { idleMs: 1000 } });
  expect(await failureOf(session.send("silence").result)).toMatchObject({
    code: "timeout",
    result: { text: "Then nothing" },
  });
  expect((await session.send("answer Again.").result).text).toBe("Again.");
});

test("the idle clock stops while reins waits for the caller, and permissionMs ends that wait", async () => {
  const onPermission = ({ input }) =>
    input.command === "slow" ? delay(1500, { decision: "allow" }) : new Promise(() => {});
  const session = await oddSession({ timeouts: { idleMs: 1000, permissionMs: 3000 }, onPermission });
  expect(await session.send("call slow").result).toMatchObject({ status: "completed", denials: [] });
  expect((await session.send("call never").result).denials).toMatchObject([
    { by: "unattended", reason: expect.stringContaining("no answer came") },
  ]);
});

test.each([undefined, "allow", { decision: "yes" }, { decision: "allow", remember: ["bsah"] }])(
  "the answer %j denies",
  async (answer) => {
    expect((await ask("call make", oddOptions({ onPermission: () => answer }))).denials).toMatchObject([
      { by: "handler" },
    ]);
  },
);

test("an agent that will not stop loses its session", async () => {
  const cwd = scratch();
  const session = await oddSession({ cwd });
  const turn = session.send("deaf");
  const pid = await numberIn(cwd, "pid");
  await turn.interrupt();
  expect(await turn.result).toMatchObject({
    status: "interrupted",
    warnings: [expect.stringContaining("did not stop")],
  });
  expect([(await session.closed).code, isAlive(pid)]).toEqual(["timeout", false]);
});

test("a late result stays with its own turn", async () => {
  const session = await oddSession();
  const old = session.send("late");
  await old[Symbol.asyncIterator]().next();
  void old.interrupt();
  expect((await session.send("answer The new answer.").result).messages).toEqual(["The new answer."]);
  expect((await old.result).status).toBe("interrupted");
});

test("reading pauses behind a slow loop, and control calls and interrupts inside it do not deadlock", async () => {
  const cwd = scratch();
  const session = await oddSession({ cwd });
  const turn = session.send("flood 2000");
  let first = true;
  const { result } = await collect(turn, async () => {
    if (!first) return;
    first = false;
    await delay(1500);
    expect(await numberIn(cwd, "sent")).toBeLessThan(100);
    await session.control("ping");
    await turn.interrupt();
  });
  expect(result.status).toBe("interrupted");
});

test("awaiting only the result never stalls, and a late loop is told what it missed", async () => {
  const turn = (await oddSession()).send("flood 300");
  expect((await turn.result).status).toBe("completed");
  const { events } = await collect(turn);
  expect(events[0].message).toMatch(/^\d+ early events were dropped/);
  expect(events.length).toBeLessThan(100);
});

test("an unknown request gets an error reply, and a request in flight fails with the agent", async () => {
  const session = await oddSession();
  const { of, result } = await collect(session.send("unknown-request"));
  expect([result.text, of("native")[0].unrecognized]).toEqual(["error", "control_request/levitate"]);
  expect((await failureOf(session.control("die"))).code).toBe("agent_crashed");
});

test("a dialog of a declared kind is answered, and any other is cancelled", async () => {
  const session = await oddSession({
    dialogKinds: ["known"],
    onDialog: ({ payload }) => ({ action: "complete", result: payload.n }),
  });
  expect(JSON.parse((await session.send("dialog known").result).text)).toEqual({ behavior: "completed", result: 1 });
  expect(JSON.parse((await session.send("dialog other").result).text)).toEqual({ behavior: "cancelled" });
});

test("a listener that throws is a warning, and an unread failure is no unhandled rejection", async () => {
  const session = await oddSession({ onEvent: ({ type }) => type === "text" && JSON.parse("{") });
  expect((await session.send("answer Fine.").result).warnings).toEqual([
    expect.stringContaining("onEvent function threw"),
  ]);
  session.send("exit-silently");
  expect((await session.closed).code).toBe("agent_crashed");
});

test("the session's signal and close each end a running turn once", async () => {
  const abort = new AbortController();
  const aborted = await oddSession({ signal: abort.signal });
  expect((await collect(aborted.send("silence"), () => abort.abort())).error.code).toBe("aborted");
  expect((await aborted.closed).code).toBe("aborted");
  expect((await failureOf(startSession(oddOptions({ signal: abort.signal })))).code).toBe("aborted");

  const closed = await oddSession();
  expect((await collect(closed.send("silence"), () => closed.close())).result.status).toBe("interrupted");
});
