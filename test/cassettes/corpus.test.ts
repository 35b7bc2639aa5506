// Users keep such files. If a change breaks one of these, mend the player: never record it again.
import { readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Policy } from "../../src/policy/policy.ts";
import { READERS } from "../../src/policy/reading/commands.ts";
import { failureOf, scratch } from "../support/bench.ts";
import { replaying } from "../support/replay.ts";
import { CORPUS, playSession } from "./corpus.mjs";

const FORMATS = fileURLToPath(new URL("../fixtures/formats", import.meta.url));
const stored = readdirSync(FORMATS, { recursive: true }).filter((path) => /^cassettes-.*\.jsonl$/.test(path));
const named = (pattern) => stored.filter((path) => pattern.test(path));

/** `change` gives the options that differ from the recorded ones. */
function play(path, change = (_options) => ({}), file = join(FORMATS, path)) {
  const start = async (options) =>
    (await replaying(basename(dirname(path)), file, { ...options, ...change(options) })).session;
  return playSession(CORPUS[basename(path, ".jsonl")], start);
}
const warningsIn = (events) => events.flatMap(({ type, message }) => (type === "warning" ? message : []));

test.each(stored)("%s replays", async (path) => {
  const events = await play(path);
  expect(events.filter(({ raw }) => raw !== undefined).length).toBeGreaterThan(3);
  expect(warningsIn(events).join()).not.toMatch(/could not be decoded/);
});

describe("a change of reins' own", () => {
  test.each(named(/denial|refusal/))("a reworded denial leaves %s replaying", async (path) => {
    const { denial } = Policy.prototype;
    const spy = vi.spyOn(Policy.prototype, "denial").mockImplementation(async function (call) {
      return (await denial.call(this, call))?.replace(/^.*(".*").*$/s, "No: see the rule $1.");
    });
    onTestFinished(() => spy.mockRestore());
    expect((await play(path)).find(({ by }) => by === "rule").reason).toBe('No: see the rule "bash(rm *)".');
  });

  test.each(named(/denial|unattended/))(
    "one more reading command leaves %s replaying, with a warning",
    async (path) => {
      const before = READERS.tac;
      READERS.tac = READERS.cat;
      onTestFinished(() => void (before ? Object.assign(READERS, { tac: before }) : delete READERS.tac));
      expect(warningsIn(await play(path))).toContainEqual(expect.stringContaining("now judges `tac notes.txt`"));
    },
  );

  test.each([
    ["claude", "get_hooks_listing"],
    ["codex", "getAuthStatus"],
    ["copilot", "session.mcp.list"],
    ["opencode", "/global/health"],
  ])("format 1 of %s replays when the driver asks for %s in the place of a recorded request", async (agent, method) => {
    const path = `cassettes-1/${agent}/tool.jsonl`;
    const text = readFileSync(join(FORMATS, path), "utf8");
    expect(text).toContain(`"${method}"`);
    const file = join(scratch({ file: text.replace(`"${method}"`, '"retired"') }), "file");
    expect((await play(path, undefined, file)).findLast(({ result }) => result).result.output).toEqual({ open: 1 });
  });
});

describe("a change of the caller's diverges", () => {
  const carriesReasons = /(claude|terminal|codex|opencode|copilot|pi)\/denial/;
  const answering = (changed) => (options) => ({
    onPermission: async (request) => ({ ...(await options.onPermission(request)), ...changed(request.input.command) }),
  });
  const rules = (deny) => (options) => ({ permissions: { ...options.permissions, deny } });
  const running = (run) => (options) => ({ tools: [{ ...options.tools[0], run }] });
  const CHANGES = [
    ["another rule", carriesReasons, rules(["bash(rm -rf *)"])],
    ["a rule more", /denial/, rules(["bash(rm *)", "bash(uname)"])],
    ["another mode", /unattended/, (options) => ({ permissions: { ...options.permissions, mode: "allow-all" } })],
    ["another decision", /denial|refusal/, answering(() => ({ decision: "allow", reason: undefined }))],
    ["another reason", carriesReasons, answering((line) => line === "touch refused" && { reason: "Not" })],
    ["no reason", carriesReasons, answering(() => ({ reason: undefined }))],
    ["changed input", carriesReasons, answering((line) => line === "uname" && { input: { command: "id" } })],
    ["input that is no longer changed", /question/, answering(() => ({ input: undefined }))],
    ["another answer", /question/, () => ({ onQuestion: () => ["Red"] })],
    ["another tool result", /tool/, running(() => "Another title")],
    [
      "another error of a tool",
      /tool/,
      running(({ id }) => (id === 12 ? "A title" : Promise.reject(new Error("Gone")))),
    ],
    [
      "other context",
      /tool/,
      ({ hooks }) => ({ hooks: { ...hooks, sessionStart: () => ({ context: "It is late." }) } }),
    ],
    ["other arguments", /-2.*interrupt/, () => ({ args: ["--verbose"] })],
    ["another native option", /-2.(claude|claude-terminal).interrupt/, () => ({ native: { name: "Nightly run" } })],
  ];

  test.each(CHANGES.flatMap(([what, pattern, change]) => named(pattern).map((path) => [what, path, change])))(
    "%s, in %s",
    async (_, path, change) => expect(await failureOf(play(path, change))).toMatchObject({ code: "replay_diverged" }),
  );

  test.each(named(/tool/))("another prompt or schema, in %s", async (path) => {
    const output = { type: "object", properties: { open: { type: "number" } }, required: ["open"] };
    for (const [prompt, schema] of [
      ["Count the tickets", output],
      ["Count the tickets.", { type: "object" }],
      ["Count the tickets."],
    ]) {
      const { session } = await replaying(basename(dirname(path)), join(FORMATS, path), CORPUS.tool.options([]));
      expect(await failureOf(session.send(prompt, { output: schema }).result)).toMatchObject({
        code: "replay_diverged",
        message: expect.stringContaining("the prompt differs"),
      });
    }
  });
});
