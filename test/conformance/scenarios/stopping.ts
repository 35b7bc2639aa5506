import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { collect, isAlive, until } from "../../support/bench.ts";
import { bystander, descendants, FAMILY_SCRIPT, familyPids } from "../../support/processes.ts";

const HOLD = [{ shell: "./family.sh" }, { text: "Too late.", times: "forever" }];
const HANG = [{ text: "Half an answer", fault: "hang", times: "forever" }];

export const crashing = {
  async "interrupt stops the running command, the session goes on, and a killed agent is a crash that leaves nothing"(
    t,
    user,
  ) {
    const { session } = user;
    user.onPermission = () => ({ decision: "allow" });
    t.write({ "family.sh": FAMILY_SCRIPT });
    t.model.play(HOLD);
    const turn = session.send("Go on.");
    const pids = await familyPids(t.cwd);
    const stranger = bystander();
    await turn.interrupt();
    const { result, of } = await collect(turn);
    expect(result).toMatchObject({ status: "interrupted", warnings: [] });
    expect(of("tool_result")).toMatchObject([{ tool: "bash", isError: true }]);
    await until(() => !isAlive(pids[0]));

    expect((await t.turn(session, [{ text: "Back again." }])).result.messages).toEqual(["Back again."]);

    rmSync(join(t.cwd, "pids"));
    t.model.play(HOLD);
    const doomed = session.send("Go on.");
    const later = await familyPids(t.cwd);
    // The agent is the child of this process that the command descends from.
    process.kill(
      descendants(process.pid).find((pid) => descendants(pid).includes(later[0])),
      "SIGKILL",
    );
    expect((await collect(doomed)).error.code).toBe("agent_crashed");
    expect((await session.closed).code).toBe("agent_crashed");
    expect([[...pids, ...later].filter(isAlive), isAlive(stranger)]).toEqual([[], true]);
    expect(() => session.send("Again.")).toThrow(expect.objectContaining({ code: "session_closed" }));
  },
};

export const stopping = {
  async "keeps turns in step through every way of stopping one"(t, session) {
    const answers = async (text) => expect((await t.turn(session, [{ text }])).result.messages).toEqual([text]);

    // The first sign that the turn is under way.
    const [SLOW, sign] = t.able("deltas")
      ? [HANG, "text_delta"]
      : [[{ text: "Half", shell: "sleep 600" }], "tool_call"];

    t.model.play(SLOW);
    const left = session.send("Leave the loop.");
    for await (const event of left) if (event.type === sign) break;
    expect(await left.result).toMatchObject({ status: "interrupted", text: expect.stringContaining("Half") });
    await answers("After the break.");

    t.model.play(SLOW);
    const old = session.send("Interrupt, and send at once.");
    let next;
    await collect(old, (event) => {
      if (event.type !== sign || next) return;
      expect(() => session.send("Too early.")).toThrow(expect.objectContaining({ code: "turn_in_progress" }));
      t.model.play([{ text: "The new answer." }]);
      void old.interrupt();
      next = session.send("The new prompt.");
    });
    expect((await collect(next)).result).toMatchObject({ status: "completed", messages: ["The new answer."] });

    for (const pause of [0, 5]) {
      t.model.play(HANG);
      const early = session.send("Interrupt before the model is reached.");
      await new Promise((resolve) => setTimeout(resolve, pause));
      await early.interrupt();
      expect(await early.result).toMatchObject({ status: "interrupted", warnings: [] });
      await answers("After an early interrupt.");
    }

    if (!t.inDepth) return;

    t.model.play(SLOW);
    const abort = new AbortController();
    const aborted = await collect(
      session.send("Abort.", { signal: abort.signal }),
      ({ type }) => type === sign && abort.abort(),
    );
    expect(aborted.error).toMatchObject({ code: "aborted", result: { status: "failed" } });
    expect((await t.attempt(session, HANG, "Time out.", { timeoutMs: 700 })).error.code).toBe("timeout");
    await answers("After them all.");
  },
};

export const stoppingInDepth = {
  async "times out on a silent model, but not on a slow tool"(t) {
    const session = await t.start({ timeouts: { idleMs: 6000 } });
    await t.turn(session, [{ shell: "sleep 7" }, { text: "Slept." }]);
    expect((await t.attempt(session, HANG)).error).toMatchObject({
      code: "timeout",
      message: expect.stringContaining("silent"),
    });
  },
};
