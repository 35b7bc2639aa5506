// The mistakes that newcomers make, and what they are told.
import { expect, test } from "vitest";
import { runBatch } from "../../src/batch/index.ts";
import { ask } from "../../src/index.ts";
import { fakeAgent } from "../../src/testing/index.ts";
import { numbered, onFake } from "../support/batch.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { reins } from "../support/cli.ts";

const DONE = { text: "Done." };
const onShell = (more) =>
  ask("Go.", { ...fakeAgent([{ shell: "touch made" }, DONE]).options, cwd: scratch(), ...more });

test.each([
  [["ask", "why", "does", "it", "fail"], 2, "Put the prompt in quotes"],
  [["why does it fail"], 2, "reins ask"],
  [["batch", "stauts"], 2, "one of: list, status, show"],
  [["batch", "status", "jobs.csv"], 2, "--state"],
  [["ask", "--script", "script.json", "--from", "0b6f6c1e", "Go on."], 2, "give --from AGENT:ID"],
  [["ask", "--script", "script.json", "--from", "claud:0b6f6c1e", "Go on."], 2, '--from: cannot be "claud"'],
  [["ask", "--script", "script.json", "--history", "saved.txt", "Go on."], 2, "reins sessions show --json"],
  [["ask", "--script", "script.json", "--prompt-from-stdin", "Review this"], 0, "Nothing came from stdin"],
])("reins %j exits %d and says: %s", async (args, code, words) => {
  const cwd = scratch({ "script.json": { formatVersion: 1, steps: [DONE] }, "saved.txt": "claude session 0b6f6c1e" });
  expect(await reins(args, { cwd, env: {} }).done).toMatchObject({ code, stderr: expect.stringContaining(words) });
});

test("a job that needed approval is told how to allow the call, which a retry cannot do", async () => {
  const script = { formatVersion: 1, steps: [{ shell: "touch made" }, DONE] };
  const place = { cwd: scratch({ "script.json": script, "jobs.csv": "id,prompt\napi,Go." }), env: {} };
  const batch = (...more) => reins(["batch", "jobs.csv", "-a", "fake", "--script", "script.json", ...more], place).done;
  expect((await batch()).stderr).toContain("--allow RULE --retry-failed");
  expect(await batch("--allow", "bash(touch *)", "--retry-failed")).toMatchObject({
    code: 0,
    stderr: expect.not.stringMatching(/warning|--allow/),
  });
});

test("the help of a batch's command lists only output flags under Output", async () => {
  const { stdout } = await reins(["batch", "push", "--help"], { cwd: scratch(), env: {} }).done;
  expect(stdout).toMatch(/--pr\b.*Output:/s);
});

test.each([
  [{ mode: "edit" }, "Did you mean permissions.mode?"],
  [{ maxCostUsd: 1 }, "Did you mean budget.maxCostUsd?"],
  [{ output: "review.json" }, "loadSchema()"],
  [{ output: { type: "array", items: { type: "object", requird: ["a"] } } }, 'Write "required"'],
])("the options %j are refused with: %s", async (options, words) => {
  expect((await failureOf(onShell(options))).message).toContain(words);
});

test("a property, or a keyword of another tool, may look like a keyword", async () => {
  const output = { type: "object", properties: { item: { tsType: "x", example: { typ: 1 } } } };
  expect((await ask("Go.", { ...fakeAgent([{ text: "{}" }]).options, output })).output).toEqual({});
});

test("a hook's matcher may use a rule's name, and a hook or handler that breaks is a warning", async () => {
  const hooked = (command) => ({
    permissions: { mode: "allow-all" },
    hookSettings: { PreToolUse: [{ matcher: "edit|bash", hooks: [{ type: "command", command }] }] },
  });
  expect(await onShell(hooked("exit 2"))).toMatchObject({ denials: [{ by: "hook" }], warnings: [] });
  expect((await onShell(hooked("./gaurd.sh"))).warnings).toEqual([expect.stringContaining("gaurd.sh")]);
  expect((await onShell({ onPermission: () => true })).warnings).toEqual([
    expect.stringContaining('{ decision: "allow" }'),
  ]);
});

test("a failed check names itself and its cause, and a changed one is a warning", async () => {
  const warnings = [];
  const options = onFake([DONE], { verifyRetries: 0, onProgress: ({ message }) => message && warnings.push(message) });
  const [job] = (await runBatch(numbered(1), { ...options, verify: "nmp test" })).jobs();
  expect([job.error.message, warnings]).toEqual([expect.stringMatching(/^The check `nmp test` .*127.*not found$/), []]);
  await runBatch(numbered(1), { ...options, verify: "true" });
  expect(warnings).toEqual([expect.stringContaining('"verify"')]);
});
