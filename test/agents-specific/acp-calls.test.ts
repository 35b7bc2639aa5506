import { expect, test } from "vitest";
import { describeByKind } from "../../src/agents/acp/tools.ts";

const TOOLS = [
  { server: "reins", name: "ticket" },
  { server: "a_b", name: "c" },
  { server: "a", name: "b_c" },
];

test.each([
  ["other", "reins_ticket", "reins_ticket", "mcp__reins__ticket"],
  ["other", "mcp__reins__ticket", "mcp__reins__ticket", "mcp__reins__ticket"],
  ["other", "ticket", "ticket", "ticket"],
  ["other", "a_b_c", "a_b_c", "a_b_c"],
  ["other", "task", "reins_ticket", "reins_ticket"],
  ["other", "task", "mcp__reins__ticket", "task"],
  ["execute", "reins_ticket", "reins_ticket", "execute"],
])("a call of the kind %s, titled %s and then %s, goes by %s", (kind, firstTitle, title, name) => {
  const { nativeTool, tool = nativeTool } = describeByKind({ callId: "1", fields: { kind, title }, firstTitle }, TOOLS);
  expect(tool).toBe(name);
});

test("a call's title is never taken for its command", () => {
  const commandOf = (rawInput) =>
    describeByKind({ callId: "1", fields: { kind: "execute", title: "ls", rawInput } }, []).nativeInput.command;
  expect([commandOf({ command: ["sh", "-c", "ls; touch x"] }), commandOf({})]).toEqual(["sh -c 'ls; touch x'", ""]);
});
