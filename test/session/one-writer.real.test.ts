import { expect, test } from "vitest";
import { ask } from "../../src/index.ts";
import { failureOf, realAgent, until } from "../support/bench.ts";
import { launch, reins } from "../support/cli.ts";

const DONE = { text: "Done." };

test("a session that another process has open is refused, until that process dies", async () => {
  const t = await realAgent("claude");
  t.model.play([{ text: "Working.", shell: "sleep 600" }]);
  const holder = reins(["stream", "--json", "-a", "claude", "--mode", "allow-all", "First."], t.options());
  await until(() => holder.seen.stdout.includes('"permission"'));
  const { sessionId: resume } = JSON.parse(
    holder.seen.stdout.split("\n").find((line) => line.includes("session_started")),
  );
  await until(async () => (await t.start({ resume, fork: true }).catch(() => {}))?.close().then(() => true));

  for (const more of [{ resume }, { resume, agent: "claude-terminal" }]) {
    expect(await failureOf(t.start(more))).toMatchObject({
      code: "session_in_use",
      message: expect.stringContaining(`process ${holder.child.pid}`),
    });
  }
  holder.child.kill("SIGKILL");
  await holder.done;
  const session = await t.start({ resume });
  await t.turn(session, [DONE]);
  expect(await failureOf(t.start({ continueLast: true }))).toMatchObject({ code: "session_in_use" });
  await session.close();

  // A replay knows calls by the model's ids, so it is tried here on ones that repeat.
  const [id, record] = ["call_0", `${t.outside}/tape`];
  const options = { resume, permissions: { mode: "allow-all", deny: ["bash(rm *)"] } };
  t.model.play([{ shell: "true", id }, { shell: "rm a", id }, DONE]);
  const { denials } = await ask("Go.", t.options({ ...options, record }));
  expect([denials.length, (await ask("Go.", t.options({ ...options, replay: record }))).denials]).toEqual([1, denials]);
});

test.runIf(process.platform === "linux")("so is one that the user has open without reins", async () => {
  const t = await realAgent("claude");
  const resume = crypto.randomUUID();
  t.model.play([{ text: "Working.", fault: "hang" }]);
  const { child } = launch("claude", ["-p", "--session-id", resume, "First."], t.options());
  await until(() => t.modelSaw("First."));
  expect(await failureOf(t.start({ resume }))).toMatchObject({
    code: "session_in_use",
    message: expect.stringContaining(`process ${child.pid}`),
  });
});
