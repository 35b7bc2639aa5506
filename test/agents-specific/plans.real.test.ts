// Where an agent's to-do list depends on its model, its settings or an earlier run.
import { expect, test } from "vitest";
import { collect, realAgent } from "../support/bench.ts";
import { expectReplay } from "../support/replay.ts";

const DONE = { text: "Done." };
const planOf = (...statuses) => statuses.map((status, index) => ({ text: `Step ${index}`, status }));

test("claude: plans gives the default model its tools, a resumed session has the whole list, and it replays with live output", async () => {
  const t = await realAgent("claude");
  const options = { plans: true, env: { ANTHROPIC_MODEL: undefined } };
  const first = await t.start(options);
  const made = await t.turn(first, [{ plan: planOf("pending", "pending") }, DONE]);
  expect(made.of("plan").at(-1).items).toEqual(planOf("pending", "pending"));
  await first.close();

  const [record, resume] = [`${t.outside}/turn.jsonl`, first.id];
  const second = await t.start({ ...options, resume, record });
  const update = { tool: { name: "TaskUpdate", input: { taskId: "1", status: "completed" } } };
  t.model.play([update, { shell: "echo one; until test -e seen; do sleep 0.1; done" }, DONE]);
  const live = await collect(second.send("Go on."), ({ type }) => type === "tool_output" && t.write({ seen: "" }));
  expect(live.of("tool_output")).toMatchObject([{ text: "one\n" }]);
  expect(live.of("plan")).toMatchObject([{ items: planOf("completed", "pending") }]);
  await second.close();
  await (
    await expectReplay("claude", record, live, t.cwd, { plans: true, resume, permissions: { mode: "allow-all" } })
  ).close();
});

test("claude: the older tool gives plans too", async () => {
  const t = await realAgent("claude");
  const plan = planOf("completed", "in_progress");
  const { of } = await t.turn(await t.start({ env: { CLAUDE_CODE_ENABLE_TASKS: "0" } }), [{ plan }, DONE]);
  expect([of("tool_call"), of("plan")]).toMatchObject([[{ nativeTool: "TodoWrite" }], [{ items: plan }]]);
});

test("gemini: plans warns with a model that has no such tool", async () => {
  const t = await realAgent("gemini");
  const { result } = await t.turn(await t.start({ plans: true, model: "gemini-3-pro-preview" }), [DONE]);
  expect(t.lastRequest().tools).not.toContain("write_todos");
  expect(result.warnings).toEqual([expect.stringContaining("to-do list")]);
});
