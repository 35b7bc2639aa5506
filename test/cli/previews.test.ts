import { expect, test } from "vitest";
import { scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";

const plan = [
  { text: "Read", status: "completed" },
  { text: "Fix \u001b]0;title\u0007", status: "in_progress" },
];
const steps = [
  { plan },
  { shell: "printf '\\033[31mred\\033[0m\\n10%%\\r100%%\\nbell\\a\\nlast'; exit 2" },
  { shell: "seq 1000 9000" },
  { text: "Done." },
];

function run(...args) {
  const cwd = scratch({ "script.json": { formatVersion: 1, steps } });
  const env = { HOME: scratch(), PATH: "/usr/bin:/bin", REINS_SCRIPT: "script.json" };
  return reins([...args, "-a", "fake", "--mode", "allow-all", "--plans", "Go."], { cwd, env }).done;
}

test.each([
  ["send", "stdout"],
  ["stream", "stderr"],
])("%s shows the plan and live output: harmless, once and bounded", async (command, channel) => {
  const { code, [channel]: shown, stdout } = await run(command);
  expect([code, stdout.endsWith("Done.\n"), /[^\P{Cc}\n]/u.test(shown)]).toEqual([0, true, false]);
  expect(shown).toMatch(/Plan: 1 of 2 done\n {2}☑ Read\n {2}▶ Fix/);
  const lines = shown.split("\n").map((line) => line.trim());
  for (const line of ["red", "100%", "bell␇", "1000", "1039"])
    expect(lines.filter((one) => one === line)).toEqual([line]);
  expect([lines.includes("last"), lines.length < 75]).toEqual([command === "send", true]);
});

test("--json gives the new events, each with its place, time and turn", async () => {
  const events = (await run("send", "--json")).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { turnId } = events.at(-1).result;
  expect(events.map(({ type }) => type)).toEqual(expect.arrayContaining(["user_message", "plan", "tool_output"]));
  expect(events).toMatchObject(events.map(() => ({ seq: expect.any(Number), at: expect.any(String), turnId })));
});
